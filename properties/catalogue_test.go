package properties_test

import (
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/properties"
)

func TestEveryPropertyParsesFromItsOwnName(t *testing.T) {
	for _, info := range properties.Catalogue() {
		name := parse(t, info.Name)[0].Name
		if want := strings.TrimSuffix(info.Name+"="+info.Bound, "="); name != want || parse(t, name)[0].Name != want {
			t.Errorf("%s is named %s, want %s", info.Name, name, want)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"converge":             "choose from: no-stale-after-write, converges",
		"converges=1":          "takes no value",
		"bounded-loads=-1":     "needs a whole number",
		"bounded-wait=5":       "needs a duration",
		"bounded-staleness=":   "needs a duration",
		"bounded-staleness=2d": "needs a duration",
	} {
		if _, err := properties.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}
