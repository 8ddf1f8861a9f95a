package properties_test

import (
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/properties"
)

// Whatever a flag's text parses to must print as text that parses to the same.
func FuzzFlags(f *testing.F) {
	for _, seed := range []string{"", "none", " Pause = 1,crash", "crash,crash", "bounded-wait=1h", "bounded-loads=-1", "converges=2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if budgets, err := model.ParseFaults(text); err == nil {
			if again, err := model.ParseFaults(budgets.String()); err != nil || again != budgets {
				t.Errorf("%v parses to %v, %v", budgets, again, err)
			}
		}
		if property, err := properties.Parse(text); err == nil {
			if again, err := properties.Parse(property.Name); err != nil || again.Name != property.Name {
				t.Errorf("%s parses to %s, %v", property.Name, again.Name, err)
			}
		}
	})
}
