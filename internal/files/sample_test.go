package files

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
)

// Never rewrite the sample: it stands for the files that users have saved.
func TestTheVersion1TraceOpens(t *testing.T) {
	trace := must(ReadTrace("testdata/trace-v1.json"))
	if s := trace.Scenario; trace.Strategy != "lease" || trace.Property != "monotonic-reads" || s.Faults.Pause != 1 || s.Window != 7*time.Second {
		t.Errorf("got %s, %s, %+v", trace.Strategy, trace.Property, s)
	}
	table := report.Trace(trace, report.Style{Width: 200})
	for _, want := range []string{"instance 1 pauses", "5.001s ├── {k}:lock expires", "EVAL <release>", "probe 1 returns v0", "Step 18: "} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
}

func manual() string { return string(must(os.ReadFile("../../docs/formats.md"))) }

func TestTheManualsBaselineOpens(t *testing.T) {
	example := regexp.MustCompile("(?s)```json(.*?)```").FindStringSubmatch(manual())[1]
	if cells, err := ReadBaseline(saved(t, example)); err != nil || len(cells) != 2 {
		t.Errorf("got %v, %v", cells, err)
	}
}

func TestTheManualNamesEveryFieldAndKind(t *testing.T) {
	var names []string
	for kind := range model.LoseMessage + 1 {
		names = append(names, kind.String())
	}
	for _, part := range []reflect.Type{
		reflect.TypeFor[model.Trace](), reflect.TypeFor[model.Step](), reflect.TypeFor[model.Return](),
		reflect.TypeFor[model.Key](), reflect.TypeFor[model.Row](), reflect.TypeFor[model.Subscription](),
	} {
		for _, field := range reflect.VisibleFields(part) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				names = append(names, name)
			}
		}
	}
	text := manual()
	for _, name := range names {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("docs/formats.md does not mention %s", name)
		}
	}
}
