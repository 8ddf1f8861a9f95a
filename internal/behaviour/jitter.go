package behaviour

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Jitter gives each caller a TTL of its own, which would rule out symmetry. But as long as no such
// TTL is read or runs low, it matters only that it is long. So all get the shortest, and the world
// watches for that.

// A TTL is long if it is above LongTTL, and below a Year, which properties can tell.
const (
	LongTTL = 30 * time.Second
	Year    = 365 * 24 * time.Hour
)

// ttlUnit returns the unit of a command's i-th word, or 0 if that is no TTL.
func ttlUnit(words []string, i int) time.Duration {
	name := words[0]
	if name == "SET" && i > 3 {
		name = strings.ToUpper(words[i-1])
	} else if i != 2 {
		return 0
	}
	switch name {
	case "EX", "SETEX", "EXPIRE":
		return time.Second
	case "PX", "PSETEX", "PEXPIRE":
		return time.Millisecond
	}
	return 0
}

// shortestIfLong returns the least of some TTLs, and whether all of them are long.
func shortestIfLong(ttls []string, unit time.Duration) (string, bool) {
	var numbers []time.Duration
	for _, ttl := range ttls {
		n, err := strconv.ParseInt(ttl, 10, 64)
		if unit == 0 || err != nil || time.Duration(n) <= LongTTL/unit || time.Duration(n) >= Year/unit {
			return "", false
		}
		numbers = append(numbers, time.Duration(n))
	}
	return ttls[slices.Index(numbers, slices.Min(numbers))], true
}

// even puts one TTL in the same place of each edge: a word of a command of an operation.
func (t *Trie) even(edges []*Edge, op, command, word int, ttl string) {
	t.Evened.Store(true)
	for _, e := range edges {
		e.Ops[op].Commands[command][word] = ttl
		e.Ops[op].Meaning = t.meaningOf(e.Ops[op].Content())
	}
}
