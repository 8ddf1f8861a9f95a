package main

import (
	"fmt"
	"testing"

	"github.com/cachecheck/cachecheck/internal/expected"
	"github.com/cachecheck/cachecheck/internal/model"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	for _, row := range expected.Verdicts() {
		want := checkJSON{Verdict: row.Verdict}
		var code exitCode
		if want.Verdict == model.Violated {
			code, want.Property = exitViolated, row.Property
		}
		got := exploreJSON[checkJSON](t, code, fmt.Sprintf("check --budget 1h --strategy %s --race %s --property %s", row.Strategy, row.Race, row.Property))
		if got.Verdict != want.Verdict || got.Property != want.Property || got.Runs == 0 {
			t.Errorf("%+v: got %+v", row, got)
		}
	}
}

func TestFlagsChangeTheRace(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]model.Verdict{
		"":                                       model.Violated,
		"--faults none":                          model.Holds,
		"--writers 0 --property converges":       model.Holds,
		"--faults none --search random --runs 9": model.Sampled,
		"--property lock-ownership":              model.Incomplete,
		"--faults lost-message=1":                model.Incomplete,
	} {
		code, _ := verdictCode(want).(exitCode) //nolint:errorlint // it is not wrapped
		if got := exploreJSON[checkJSON](t, code, "check --strategy versioned --race eviction "+flags); got.Verdict != want {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
}
