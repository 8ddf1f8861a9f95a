package keyspace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/resp"
)

func hasOption(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, strings.ToUpper(arg)) })
}

var notAnInteger = failure("ERR value is not an integer or out of range")

// parseInteger accepts what Redis does: no plus sign and no leading zero.
func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == text
}

// strictInteger spoils an integer that only miniredis would accept.
func strictInteger(text string) string {
	if _, ok := parseInteger(text); !ok {
		return "not an integer"
	}
	return text
}

func (e *execution) getRange(c call) resp.Value {
	start, _ := parseInteger(c.args[1])
	end, _ := parseInteger(c.args[2])
	reply := e.forward(c)
	if reply.Kind == resp.Bulk && start < 0 && start > end {
		return bulk("")
	}
	return reply
}

// incrementField adds the checks that miniredis leaves out of HINCRBY.
func (e *execution) incrementField(c call) resp.Value {
	amount, valid := parseInteger(c.args[2])
	if field := e.store.do("HGET", c.args[0], c.args[1]); valid && field.Kind == resp.Bulk && !field.Null {
		n, ok := parseInteger(field.Text)
		if !ok {
			return failure("ERR hash value is not an integer")
		}
		if (n+amount > n) != (amount > 0) {
			return failure("ERR increment or decrement would overflow")
		}
	}
	return e.forward(c)
}

// hashValues keeps the values in the order of HKEYS, as Redis does. miniredis sorts them.
func (e *execution) hashValues(c call) resp.Value {
	reply := e.store.do("HGETALL", c.args[0])
	var values []resp.Value
	for pair := range slices.Chunk(reply.Items, 2) {
		values = append(values, pair[1])
	}
	reply.Items = values
	return reply
}

// combineSets sorts what miniredis returns in the random order of a Go map.
func (e *execution) combineSets(c call) resp.Value {
	reply := e.forward(c)
	slices.SortFunc(reply.Items, func(a, b resp.Value) int { return strings.Compare(a.Text, b.Text) })
	return reply
}

// listIndex answers LINDEX and LSET, for which Redis looks at the key before the index.
func (e *execution) listIndex(c call) resp.Value {
	if e.store.db.Type(c.args[0]) != "list" {
		c.args[1] = "0"
	}
	return e.forward(c)
}

// plainScore matches the spellings of a score or a bound that Go and C read alike.
var plainScore = regexp.MustCompile(`(?i)^\(?[-+]?(inf|(\d+(\.\d*)?|\.\d+)(e[-+]?\d\d?)?)$`)

// maxScore is a length at which no such spelling overflows.
const maxScore = 200

func (c call) checkScore(text string) {
	if len(text) > maxScore || !plainScore.MatchString(text) {
		refuse("%s with the score %q", c.name, text)
	}
}

func (e *execution) sortedAdd(c call) resp.Value {
	pairs := c.args[1:]
	for len(pairs) > 0 && hasOption(pairs[:1], "NX", "XX", "GT", "LT", "CH", "INCR") {
		pairs = pairs[1:]
	}
	for pair := range slices.Chunk(pairs, 2) {
		c.checkScore(pair[0])
	}
	return e.forward(c)
}

// sortedRange answers ZRANGE and Z[REV]RANGEBYSCORE.
func (e *execution) sortedRange(c call) resp.Value {
	options := c.args[3:]
	if hasOption(options, "BYLEX") {
		refuse("%s BYLEX", c.name)
	}
	for i, option := range options {
		if !hasOption(options[i:i+1], "BYSCORE", "REV", "LIMIT", "WITHSCORES") {
			options[i] = strictInteger(option)
		}
	}
	for i := 1; i <= 2 && c.name == "ZRANGE"; i++ {
		if hasOption(options, "BYSCORE") {
			c.checkScore(c.args[i])
		} else {
			c.args[i] = strictInteger(c.args[i])
		}
	}
	return e.forward(c)
}

// maxBitOffset keeps a bitmap, which every state holds a copy of, within 1 MB.
const maxBitOffset = 8 << 20

func (e *execution) setBit(c call) resp.Value {
	offset, _ := parseInteger(c.args[1])
	if offset > maxBitOffset {
		refuse("SETBIT beyond 1 MB")
	}
	old := e.store.do("GETBIT", c.args[0], c.args[1])
	length, _ := parseInteger(e.store.do("STRLEN", c.args[0]).Text)
	if old.Text == c.args[2] && offset/8 < length {
		return old // to Redis, this is no write
	}
	return e.forward(c)
}

func (e *execution) trim(c call) resp.Value {
	before := e.store.do("LLEN", c.args[0])
	reply := e.forward(c)
	if reply.Kind == resp.Status && before.Text != "0" && before.Text == e.store.do("LLEN", c.args[0]).Text && e.watched(c.args[0]) {
		refuse("an LTRIM that removes nothing from a watched list") // a write to Redis, but not to Valkey
	}
	return reply
}

func (e *execution) publish(c call) resp.Value {
	channel := c.args[0]
	e.Published = append(e.Published, Message{channel, c.args[1]})
	var receivers int64
	for _, s := range e.request.Subscribers {
		if s.Pattern && Match(s.Channel, channel) || !s.Pattern && s.Channel == channel {
			receivers++
		}
	}
	return integer(receivers)
}
