package rows

import (
	"fmt"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Field is a named piece of text.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Bounds spells the sizes, faults, times and seed of a scenario.
func Bounds(s model.Scenario) []Field {
	return []Field{
		{"sizes", sizes(s)},
		{"faults", faults(s)},
		{"times", times(s)},
		{"seed", fmt.Sprint(s.Seed)},
	}
}

// clauses is a list of phrases, some of which may not apply.
type clauses []string

func (c *clauses) add(applies bool, phrase string) {
	if applies {
		*c = append(*c, phrase)
	}
}

func (c clauses) String() string { return strings.Join(c, ", ") }

func sizes(s model.Scenario) string {
	c := clauses{Count(s.Instances, "instance"), Count(s.Readers, "reader"), Count(s.Writers, "writer")}
	c.add(s.Deleters > 0, Count(s.Deleters, "deleter"))
	if s.Warm {
		c = append(c, Count(s.Keys, "warm key"))
	} else {
		c = append(c, Count(s.Keys, "cold key"))
	}
	c.add(s.NearExpiry, "about to expire")
	c.add(s.Absent, "no rows at first")
	c.add(s.Tenants > 1, Count(s.Tenants, "tenant"))
	c.add(s.Identities > 1, fmt.Sprintf("%d identities", s.Identities))
	return c.String()
}

func faults(s model.Scenario) string {
	c := clauses{s.Faults.String()}
	c.add(s.Faults.Pause+s.Faults.Outage > 0, "a pause or outage lasts up to "+Span(s.FaultLimit))
	c.add(s.Faults.Skew > 0, "clocks off by "+Span(s.Skew))
	c.add(s.Faults.Evict > 0, "policy "+Escape(s.MaxmemoryPolicy))
	c.add(s.Faults.LoseLock > 0, "locks match "+Escape(s.LockPattern))
	return c.String()
}

func times(s model.Scenario) string {
	var c clauses
	c.add(s.Untimed, "calls arrive at once, loads take no time")
	c.add(!s.Untimed, "calls arrive within "+Span(s.Window)+", loads take up to "+Span(s.LoadTime))
	c.add(s.WithholdLoad, "the first row's loads may be withheld")
	c = append(c, "call deadline "+Span(s.CallDeadline))
	c.add(s.NoProbe, "no probes")
	c.add(!s.NoProbe, "settle time "+Span(s.Settle))
	for _, at := range s.Instants {
		c = append(c, "a stop at "+Span(at))
	}
	return c.String()
}
