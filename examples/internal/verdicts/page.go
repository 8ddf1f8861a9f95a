package verdicts

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pagePath is relative to a library's folder, where its tests run.
const pagePath = "../../../docs/libraries.md"

// checkedCells matches a row of verdicts up to its last cell, which is prose.
var checkedCells = regexp.MustCompile("(?m)^\\| `(?:[^|]*\\|){4}")

// comparePage fails unless the page has a section for this version of the module, with these
// verdicts and no others.
func comparePage(t *testing.T, module string, verdicts []Verdict) {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	moduleAndVersion, err := exec.CommandContext(t.Context(), "go", "list", "-m", module).Output()
	if err != nil {
		t.Fatalf("go list -m %s: %v", module, err)
	}
	heading := "## " + strings.TrimPrefix(string(moduleAndVersion), "github.com/")
	_, section, found := strings.Cut(string(page), heading)
	if !found {
		t.Errorf("%s lacks the heading %q", pagePath, heading)
	}
	section, _, _ = strings.Cut(section, "\n## ")

	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, v := range verdicts {
		want = append(want, v.cells(filepath.Base(dir)))
	}
	if got := checkedCells.FindAllString(section, -1); !slices.Equal(got, want) {
		t.Errorf("%s has these rows for %s:\n%s\nbut the checks give:\n%s", pagePath, module, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (v Verdict) cells(folder string) string {
	size := fmt.Sprintf("%d/%d/%d", cmp.Or(v.race.Instances, v.race.Callers()), v.race.Readers, v.race.Writers)
	if v.race.NoProbe {
		size += ", no probes"
	}
	verdict := "holds"
	if v.violated {
		verdict = fmt.Sprintf("[violated](../examples/libraries/%s/%s)", folder, filepath.ToSlash(v.tracePath()))
	}
	return fmt.Sprintf("| `%s` | %s | `%s` | %s |", v.race.Name, size, strings.Join(v.propertyNames(), "`, `"), verdict)
}
