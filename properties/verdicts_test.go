package properties_test

import (
	"testing"

	"github.com/cachecheck/cachecheck/internal/expected"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	for _, row := range expected.Verdicts() {
		factory, err := strategies.New(row.Strategy)
		must(t, err)
		race, err := races.Named(row.Race)
		must(t, err)
		c, name := check{factory, race, row.Property}, row.Strategy+"/"+row.Race+"/"+row.Property
		switch row.Verdict {
		case schedule.Holds:
			c.holds(t, name)
		case schedule.Violated:
			c.breaks(t, name)
		default:
			t.Fatalf("unknown verdict in %+v", row)
		}
	}
}
