package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("../../properties/testdata/verdicts.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		want := checkJSON{Verdict: model.Verdict(row[3])}
		var code exitCode
		if want.Verdict == model.Violated {
			code, want.Property = exitViolated, row[2]
		}
		got := exploreJSON[checkJSON](t, code, fmt.Sprintf("check --budget 1h --strategy %s --race %s --property %s", row[0], row[1], row[2]))
		if got.Verdict != want.Verdict || got.Property != want.Property || got.Runs == 0 {
			t.Errorf("%s: got %+v", line, got)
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
