package keyspace

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatchAgreesWithRedis(t *testing.T) {
	c := startRedis(t)()
	rapid.Check(t, func(t *rapid.T) {
		draw := func(alphabet string, longest int) string {
			text := make([]byte, pick(t, []int{0, 1, 2, 3, 4, 5, 6, 7}[:longest+1]))
			for i := range text {
				text[i] = pick(t, []byte(alphabet))
			}
			return string(text)
		}
		text := draw(`aabc]-\^`, 3)
		c.do(t, []string{"FLUSHALL"}, []string{"SET", text, "v"})
		for range 20 {
			pattern := draw(`aabc***?[[]]^-\`, 7)
			if pattern == "*" {
				continue // KEYS skips the matcher for it
			}
			if want := len(c.do(t, []string{"KEYS", pattern})[0].Items) == 1; Match(pattern, text) != want {
				t.Fatalf("Match(%q, %q) is not %v", pattern, text, want)
			}
		}
	})
}

func TestMatchDoesNotBacktrackExponentially(t *testing.T) {
	if Match(strings.Repeat("a*", 100)+"b", strings.Repeat("a", 1000)) {
		t.Error("matched without a b")
	}
}
