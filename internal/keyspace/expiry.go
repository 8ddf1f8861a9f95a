package keyspace

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// maxTTL, in milliseconds, is 290 years: a time.Duration holds 292.
const maxTTL = 290 * 365 * 24 * 60 * 60 * 1000

// timeForm is how a command or an option states an expiry.
type timeForm struct {
	unit     int64 // in milliseconds
	absolute bool
}

var timeForms = map[string]timeForm{
	"EX": {1000, false}, "PX": {1, false}, "EXAT": {1000, true}, "PXAT": {1, true},
	"SETEX": {1000, false}, "PSETEX": {1, false},
	"EXPIRE": {1000, false}, "PEXPIRE": {1, false}, "EXPIREAT": {1000, true}, "PEXPIREAT": {1, true},
}

// now reads the request's clock. The zero time stands for the Unix epoch.
func (e *execution) now() time.Time {
	e.ReadsClock = true
	if e.request.Now.IsZero() {
		return time.Unix(0, 0)
	}
	return e.request.Now
}

// millisecondsLeft converts an expiry to a TTL.
func (e *execution) millisecondsLeft(c call, n int64, form timeForm) int64 {
	var origin int64
	if form.absolute {
		origin = e.now().UnixMilli()
	}
	if n > (origin+maxTTL)/form.unit || n < -maxTTL/form.unit {
		refuse("%s with a time over 290 years away", c.name)
	}
	return max(n*form.unit-origin, -1)
}

// set answers SET and GETEX.
func (e *execution) set(c call) resp.Value {
	options := c.args[len(c.required):]
	for _, name := range []string{"IFEQ", "IFNE", "IFDEQ", "IFDNE"} {
		if hasOption(options, name) {
			refuse("%s %s", c.name, name)
		}
	}
	i := slices.IndexFunc(options, func(option string) bool { return hasOption([]string{option}, "EX", "PX", "EXAT", "PXAT") })
	if i < 0 || i == len(options)-1 {
		return e.forward(c)
	}
	if hasOption(options[i+2:], strings.ToUpper(options[i])) {
		refuse("%s with a repeated expiry", c.name)
	}
	n, ok := parseInteger(options[i+1])
	if !ok || n <= 0 {
		if c.name == "GETEX" { // versions of Redis disagree on whether the key is looked at first
			refuse("GETEX with the expiry %q", options[i+1])
		}
		options[i+1] = strictInteger(options[i+1])
		return e.forward(c)
	}
	left := e.millisecondsLeft(c, n, timeForms[strings.ToUpper(options[i])])
	options[i], options[i+1] = "PX", strconv.FormatInt(max(left, 1), 10)
	if left > 0 {
		return e.forward(c)
	}
	written := e.store.watchWrites(c.args[0])
	reply := e.forward(c)
	if written() {
		e.store.do("DEL", c.args[0])
	}
	return reply
}

// setWithTTL answers SETEX and PSETEX.
func (e *execution) setWithTTL(c call) resp.Value {
	if n, ok := parseInteger(c.args[1]); ok {
		e.millisecondsLeft(c, n, timeForms[c.name])
	}
	return e.forward(c)
}

func (e *execution) expire(c call) resp.Value {
	n, ok := parseInteger(c.args[1])
	if !ok {
		return e.forward(c)
	}
	key, options := c.args[0], c.args[2:]
	e.ReadsTTL = e.ReadsTTL || hasOption(options, "GT", "LT")
	left := e.millisecondsLeft(c, n, timeForms[c.name])
	ttl := strconv.FormatInt(left, 10)
	// A loaded TTL has spare nanoseconds, which would make an equal TTL look less.
	if left >= 0 && hasOption(options, "LT") && e.store.do("PTTL", key).Text == ttl {
		ttl = strconv.FormatInt(left+1, 10)
	}
	return e.store.do(append([]string{"PEXPIRE", key, ttl}, options...)...)
}

// expireTime answers EXPIRETIME and PEXPIRETIME.
func (e *execution) expireTime(c call) resp.Value {
	reply := e.store.do("PTTL", c.args[0])
	left, _ := parseInteger(reply.Text)
	if left < 0 {
		return reply
	}
	deadline := e.now().UnixMilli() + left
	if c.name == "EXPIRETIME" {
		return integer((deadline + 500) / 1000)
	}
	return integer(deadline)
}

func (e *execution) time(call) resp.Value {
	now := e.now()
	return resp.Strings(strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond()/1000))
}
