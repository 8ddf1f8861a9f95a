module example.com/shop

go 1.26.0

require (
	github.com/cachecheck/cachecheck v0.0.0
	github.com/google/uuid v1.6.0
	github.com/vmihailenco/msgpack/v5 v5.3.4
	github.com/vmihailenco/tagparser/v2 v2.0.0 // indirect
)

replace github.com/cachecheck/cachecheck => ../../../..
