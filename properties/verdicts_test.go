package properties_test

import (
	"os"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("testdata/verdicts.tsv")
	must(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		factory, err := strategies.New(row[0])
		must(t, err)
		race, err := races.Named(row[1])
		must(t, err)
		c, name := check{factory, race, row[2]}, strings.Join(row[:3], "/")
		switch schedule.Verdict(row[3]) {
		case schedule.Holds:
			c.holds(t, name)
		case schedule.Violated:
			c.breaks(t, name)
		default:
			t.Fatalf("unknown verdict in %q", line)
		}
	}
}
