package rows_test

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		`naïve 鍵 "a" \`:        `naïve 鍵 "a" \`,
		"\x1b[2J\r\n\t\x7f":    `\x1b[2J\r\n\t\x7f`,
		"\u202e\u2066\u200b":   `\u202e\u2066\u200b`,
		"\u009b\u2028\xff\xc0": `\u009b\u2028\xff\xc0`,
	} {
		if got := rows.Escape(text); got != want {
			t.Errorf("Escape(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestWordsAreAbbreviatedConsistentlyAndStayDistinct(t *testing.T) {
	story := rows.Tell(tracetest.StaleFill())
	padded := func(middle string) string { return strings.Repeat("a", 20) + middle + strings.Repeat("z", 20) }
	for _, c := range [][2]string{
		{"9f3a7c51e8b2d46f0a1c3e5b", "9f3a7…"},
		{"owner:9f3a7c51e8b2d46f0a1c3e5b", "owner:9f3a7…"},
		{"9f3a7c51e8b2d46f0a1c3e5c", "9f3a7…#2"},
		{"9f3a7c51e8b2d46f0a1c3e5b", "9f3a7…"},
		{padded("1"), "aaaaaaaaaaaaaaaa…zzzzzzzz"},
		{padded("2"), "aaaaaaaaaaaaaaaa…zzzzzzzz#2"},
		{"product_catalogue_v2", "product_catalogue_v2"},
		{"1893456000000000000", "1893456000000000000"},
		{"", `""`},
		{"nil", `"nil"`},
		{"a b", `"a b"`},
	} {
		if got := story.Word(model.Text(c[0])); got != c[1] {
			t.Errorf("%q reads %s, want %s", c[0], got, c[1])
		}
	}
}

func TestScriptsAndTransactions(t *testing.T) {
	b := tracetest.New(1)
	c := b.Start(1, 1)
	digest := model.Text(fmt.Sprintf("%x", sha1.Sum([]byte(tracetest.Unlock))))
	c.Send("-NOSCRIPT No matching script. Please use EVAL.\r\n", "evalsha", digest, "1", "lock", "me").Deliver()
	c.Send(tracetest.One, "eval", tracetest.Unlock, "1", "lock", "me").Deliver()
	c.Send("*2\r\n$3\r\nhit\r\n$-1\r\n", "eval", "-- claim\nreturn 1", "0").Deliver()
	c.Send("+OK\r\n+QUEUED\r\n*1\r\n:2\r\n", "multi")
	b.Trace.Steps[len(b.Trace.Steps)-1].Commands = [][]model.Text{{"multi"}, {"incr", "n"}, {"exec"}}
	expectRows(t, b.Trace,
		"reader 1 calls Get k | EVALSHA <get,del> lock me → error NOSCRIPT No matching script",
		"EVAL <get,del> lock me → 1",
		"EVAL <claim> → [hit nil]",
		"MULTI; INCR n; EXEC → [2] (in flight)")
}
