package keyspace

import (
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

const defaultScanCount = 10

func (e *execution) touchAll() {
	e.Scanned = true
	for _, entry := range e.State.Entries {
		e.touch(entry.Key)
	}
}

// matching keeps the groups of items whose first matches. miniredis's own patterns are not Redis's.
func matching(items []resp.Value, groupSize int, pattern string) resp.Value {
	var kept []resp.Value
	for group := range slices.Chunk(items, groupSize) {
		if pattern == "*" || Match(pattern, group[0].Text) {
			kept = append(kept, group...)
		}
	}
	return array(kept...)
}

func (e *execution) keys(c call) resp.Value {
	e.touchAll()
	return matching(resp.Strings(e.store.db.Keys()...).Items, 1, c.args[0])
}

// scan answers SCAN, HSCAN and SSCAN when one page is enough. How Redis splits a longer scan
// depends on a random hash seed, and one page would hide the races between pages.
func (e *execution) scan(c call) resp.Value {
	if c.args[len(c.required)-1] != "0" {
		refuse("%s with a cursor", c.name)
	}
	pattern, count, keyType := scanOptions(c)
	var all resp.Value
	groupSize := 1
	switch c.name {
	case "SCAN":
		e.touchAll()
		all = resp.Strings(e.store.db.Keys()...)
	case "SSCAN":
		all = e.store.do("SMEMBERS", c.args[0])
	default:
		all, groupSize = e.store.do("HGETALL", c.args[0]), 2
	}
	if all.Kind == resp.Error {
		return all
	}
	if int64(len(all.Items)/groupSize) > count {
		refuse("%s over more items than its COUNT", c.name)
	}
	if keyType != "" {
		all.Items = slices.DeleteFunc(all.Items, func(key resp.Value) bool { return e.store.db.Type(key.Text) != keyType })
	}
	return array(bulk("0"), matching(all.Items, groupSize, pattern))
}

func scanOptions(c call) (pattern string, count int64, keyType string) {
	pattern, count = "*", defaultScanCount
	for option := range slices.Chunk(c.args[len(c.required):], 2) {
		name, value := strings.ToUpper(option[0]), option[len(option)-1]
		valid := false
		switch name {
		case "MATCH":
			pattern, valid = value, true
		case "COUNT":
			count, valid = parseInteger(value)
		case "TYPE":
			keyType = strings.ToLower(value)
			valid = c.name == "SCAN" && creators[keyType] != ""
		}
		if !valid || len(option) < 2 || count < 1 {
			refuse("%s %s", c.name, strings.Join(option, " "))
		}
	}
	return pattern, count, keyType
}
