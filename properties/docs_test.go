package properties_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/rerun"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

var editingDocs sync.Mutex

// keepSection holds the text between two markers in a page of the docs to want.
func keepSection(t *testing.T, page, name, want string) {
	t.Helper()
	editingDocs.Lock()
	defer editingDocs.Unlock()
	path, begin, end := "../docs/"+page, "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(read(t, path), begin)
	got, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Errorf("%s has no section %s", path, begin)
	case got == want, rerun.InWorker():
	case *update:
		must(t, os.WriteFile(path, []byte(before+begin+want+end+after), 0o644))
	default:
		t.Errorf("%s is out of date; run go test ./properties -update. Want:\n%s", path, want)
	}
}

func TestDocsShowTheMatrix(t *testing.T) {
	cells, err := files.ReadBaseline("../docs/matrix.json")
	must(t, err)
	if want := len(strategies.Catalogue()) * len(races.Catalogue()); len(cells) != want {
		t.Errorf("docs/matrix.json has %d cells, want %d", len(cells), want)
	}
	keepSection(t, "strategies.md", "matrix", "```text\n"+report.Matrix(cells, report.Style{})+"```\n")
}

func TestDocsListTheRaces(t *testing.T) {
	table := "| Race | What happens | Instances | Readers | Writers | Faults | Properties |\n|---|---|---|---|---|---|---|\n"
	for _, info := range races.Catalogue() {
		s, instances := info.Scenario, "one each"
		if s.Instances > 0 {
			instances = fmt.Sprint(s.Instances)
		}
		var names []string
		for _, property := range s.Properties {
			names = append(names, "`"+property.Name+"`")
		}
		table += fmt.Sprintf("| `%s` | %s | %s | %d | %d | %v | %s |\n",
			s.Name, info.Summary, instances, s.Readers, s.Writers, s.Faults, strings.Join(names, ", "))
	}
	keepSection(t, "properties.md", "races", table)
}

func TestDocsHaveARowForEveryPropertyAndStrategy(t *testing.T) {
	pages := read(t, "../docs/properties.md") + read(t, "../docs/strategies.md")
	var names []string
	for _, info := range properties.Catalogue() {
		names = append(names, info.Name)
	}
	for _, info := range strategies.Catalogue() {
		names = append(names, info.Name)
	}
	for _, name := range names {
		if !regexp.MustCompile("(?m)^\\| `" + name + "[`=]").MatchString(pages) {
			t.Errorf("no row for %s", name)
		}
	}
}

func TestDocsSnippetsAreTests(t *testing.T) {
	tests := read(t, "own_test.go")
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, "../docs/properties.md"), -1)
	if snippets == nil {
		t.Fatal("no snippets")
	}
	for _, snippet := range snippets {
		if !strings.Contains(tests, snippet[1]) {
			t.Errorf("own_test.go lacks this snippet:\n%s", snippet[1])
		}
	}
}
