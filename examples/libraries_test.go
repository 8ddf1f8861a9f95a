package examples_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/schedule"
)

// Each library's own test checks its verdicts and version. This one checks the tables.
func TestLibraryTables(t *testing.T) {
	checkBlocks(t, "../docs/libraries.md", func(b block) string {
		if b.language != "text" {
			return b.text
		}
		trace, err := schedule.ReadTrace(filepath.Join("libraries", b.argument))
		must(t, err)
		report := schedule.Report(schedule.Result{Verdict: schedule.Violated, Scenario: trace.Scenario, Trace: trace})
		// The verdict comes first and the advice last. Between are the start, the table and what broke.
		paragraphs := strings.Split(strings.TrimSpace(report), "\n\n")
		return strings.Join(paragraphs[1:len(paragraphs)-1], "\n\n") + "\n"
	})
}
