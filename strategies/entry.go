package strategies

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// entry is a row with what a protocol keeps beside it. Redis holds the bare value where that says
// it all, and otherwise "~field,field|value", as in "~v=3|blue" or "~absent|".
type entry struct {
	value  string
	absent bool
	// borrowed marks a stale copy, which must not be copied again and so outlive its limit.
	borrowed bool

	version    int64
	loadTime   time.Duration
	softExpiry int64 // Unix milliseconds
	cachedAt   int64 // Unix milliseconds; kept only for an observer
}

const headerMark = "~"

// cacheable reports whether a loaded row may go into the cache.
func (c *cache) cacheable(e entry) bool { return !e.absent || c.negativeTTL > 0 }

// pack returns the text and the TTL with which to cache e.
func (c *cache) pack(e entry) (string, time.Duration) {
	ttl := c.ttl
	if e.absent && c.negativeTTL > 0 {
		ttl = c.negativeTTL
	}
	ttl = c.jitter.apply(ttl, c.rand)

	var fields []string
	if c.keepsVersion { // first, where setIfNewer looks for it
		fields = append(fields, "v="+strconv.FormatInt(e.version, 10))
	}
	if e.absent {
		fields = append(fields, "absent")
	}
	if c.beta > 0 {
		fields = append(fields, "load="+strconv.FormatInt(e.loadTime.Microseconds(), 10))
	}
	if c.softTTL > 0 {
		// Scaled, so that jitter spreads the soft expiry too.
		soft := time.Duration(float64(c.softTTL) * (float64(ttl) / float64(c.ttl)))
		fields = append(fields, "soft="+strconv.FormatInt(c.clock.Now().Add(soft).UnixMilli(), 10))
	}
	if c.observer != nil {
		fields = append(fields, "at="+strconv.FormatInt(c.clock.Now().UnixMilli(), 10))
	}
	if fields == nil && !strings.HasPrefix(e.value, headerMark) {
		return e.value, ttl
	}
	return headerMark + strings.Join(fields, ",") + "|" + e.value, ttl
}

func decode(text string) (entry, error) {
	rest, marked := strings.CutPrefix(text, headerMark)
	if !marked {
		return entry{value: text}, nil
	}
	header, value, ended := strings.Cut(rest, "|")
	if !ended {
		return entry{}, errors.New("its header has no end")
	}
	e := entry{value: value}
	if header == "" {
		return e, nil
	}
	for field := range strings.SplitSeq(header, ",") {
		name, digits, _ := strings.Cut(field, "=")
		n, err := strconv.ParseInt(digits, 10, 64)
		switch {
		case field == "absent":
			e.absent = true
		case err == nil && name == "v":
			e.version = n
		case err == nil && name == "load":
			e.loadTime = time.Duration(n) * time.Microsecond
		case err == nil && name == "soft":
			e.softExpiry = n
		case err == nil && name == "at":
			e.cachedAt = n
		default:
			return entry{}, fmt.Errorf("its header has the unknown field %.20q", field)
		}
	}
	return e, nil
}
