package rows_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

// told spells each row as its phrases, with " | " between.
func told(t *model.Trace) []string {
	story := rows.Tell(t)
	var told []string
	for _, row := range story.Rows {
		var phrases []string
		for _, line := range story.Lines(row) {
			phrases = append(phrases, line.Phrase())
		}
		told = append(told, strings.Join(phrases, " | "))
	}
	return told
}

func expectRows(t *testing.T, trace *model.Trace, want ...string) {
	t.Helper()
	if got := told(trace); !slices.Equal(got, want) {
		t.Errorf("got rows\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func miss(c *tracetest.Call) *tracetest.Call { return c.Send(tracetest.Nil, "get", "k") }

func TestStaleFillTakesSevenRows(t *testing.T) {
	expectRows(t, tracetest.StaleFill(),
		"reader 1 calls Get k | GET k → nil",
		"load k → v1 (in flight)",
		"writer 1 calls Put k v2 | store k v2 → ok",
		"DEL k → 1 | writer 1 returns",
		"load k → v1 (arrives)",
		"SET k v1 EX 60 → OK | reader 1 returns v1",
		"reader 2 calls Get k | GET k → v1 | reader 2 returns v1")
}

func TestHarmlessStepsDoNotSplitARow(t *testing.T) {
	b := tracetest.New(2)
	one, two := b.Start(1, 1), b.Start(2, 2)
	miss(one)
	miss(two)
	one.Deliver()
	two.Deliver()
	expectRows(t, b.Trace, "reader 1 calls Get k | GET k → nil", "reader 2 calls Get k | GET k → nil")
}

func TestAStartNeverMovesPastAReturn(t *testing.T) {
	b := tracetest.New(2)
	one, two := b.Start(1, 1), b.Start(2, 2)
	miss(one)
	miss(two)
	one.Deliver().Return("v1")
	two.Deliver()
	expectRows(t, b.Trace, "reader 2 calls Get k", "reader 1 calls Get k | GET k → nil | reader 1 returns v1", "GET k → nil")
}

func TestAReturnNeverMovesBeforeAStart(t *testing.T) {
	b := tracetest.New(2)
	one := miss(b.Start(1, 1))
	two := b.Start(2, 2)
	one.Deliver().Return("v1")
	miss(two)
	expectRows(t, b.Trace, "reader 1 calls Get k | GET k → nil (in flight)", "reader 2 calls Get k",
		"GET k → nil (arrives) | reader 1 returns v1", "GET k → nil (in flight)")
}

func TestRepliesToOneInstanceKeepTheirOrder(t *testing.T) {
	b := tracetest.New(1)
	one := miss(b.Start(1, 1))
	miss(b.Start(1, 2)).Deliver()
	one.Deliver()
	expectRows(t, b.Trace, "reader 1 calls Get k | GET k → nil (in flight)", "reader 2 calls Get k | GET k → nil", "GET k → nil (arrives)")
}

func TestTimeMakesARowOnlyWhenSomethingHappens(t *testing.T) {
	b := tracetest.New(1)
	c := b.Start(1, 1).Ask("v1", "load", "k")
	b.SetKey("k", "v1", time.Second)
	b.Tick(time.Millisecond)
	c.Deliver()
	b.Tick(time.Second)
	b.Tick(time.Second)
	c.Return("v1")
	b.Move(model.Settle, 0)
	miss(b.Start(1, 2)).Deliver()
	b.Tick(time.Second)
	expectRows(t, b.Trace, "reader 1 calls Get k | load k → v1 (in flight)", "load k → v1 (arrives)", "k expires",
		"reader 1 returns v1", "the settle time ends | reader 2 calls Get k | GET k → nil", "time passes")
}

func TestIdlePollsFoldUntilTheReplyChanges(t *testing.T) {
	b := tracetest.New(1)
	one, two := miss(b.Start(1, 1)).Deliver(), miss(b.Start(1, 2)).Deliver()
	for range 200 {
		b.Tick(10 * time.Millisecond)
		miss(one)
		miss(two).Deliver()
		one.Deliver().Send(":0\r\n", "exists", "lock").Deliver()
	}
	one.Send(tracetest.Bulk("v1"), "get", "k").Deliver()
	miss(two).Deliver().Return("v1")
	expectRows(t, b.Trace, "reader 1 calls Get k | GET k → nil", "reader 2 calls Get k | GET k → nil",
		"GET k → nil ×200 | GET k → nil ×200 | EXISTS lock → 0 ×200", "GET k → v1", "GET k → nil | reader 2 returns v1")
}

func TestRepeatedLoadsAndWritesAreNotPolls(t *testing.T) {
	b := tracetest.New(1)
	c := miss(b.Start(1, 1)).Deliver()
	for range 3 {
		b.Tick(time.Second)
		c.Ask("v1", "load", "k").Deliver()
	}
	for range 3 {
		b.Tick(time.Second)
		c.Send(tracetest.One, "expire", "k", "5")
		b.SetKey("k", "v1", 5*time.Second)
		c.Deliver()
	}
	if got := len(rows.Fold(b.Trace)); got != 7 {
		t.Errorf("got %d rows, want 7:\n%s", got, strings.Join(told(b.Trace), "\n"))
	}
}

func TestSetUpIsNotCountedUnlessItFails(t *testing.T) {
	b := tracetest.New(1)
	warm := b.Start(1, 1).Send(tracetest.OK, "set", "k", "v1")
	b.SetKey("k", "v1", time.Minute)
	warm.Deliver().Return("v1")
	b.Tick(59 * time.Second)
	for i := range b.Trace.Steps {
		b.Trace.Steps[i].Setup = true
	}
	expectRows(t, b.Trace, "reader 1 calls Get k | SET k v1 → OK | reader 1 returns v1", "time passes")

	b.Start(1, 2)
	expectRows(t, b.Trace, "reader 2 calls Get k")
	story := rows.Tell(b.Trace)
	if got, want := story.Opening(), "After the warm-up, Redis has k = v1 (1s left) and the source has k = v1."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := story.Time(story.Rows[0].Step.At); got != "0s" {
		t.Errorf("the first row is at %s, want 0s", got)
	}
}

func TestEveryKindOfStepHasWords(t *testing.T) {
	for kind := model.Close; kind <= model.LoseMessage; kind++ {
		b := tracetest.New(1)
		b.Move(kind, 1)
		if got := told(b.Trace); got[0] == "" || got[0] == "time passes" || got[0] == " (in flight)" {
			t.Errorf("%s reads %q", kind, got[0])
		}
	}
}

func BenchmarkFold(b *testing.B) {
	trace := tracetest.Faulty(1)
	for b.Loop() {
		rows.Fold(trace)
	}
}
