package files

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

func baselineOf(cells []model.Cell) string {
	var b strings.Builder
	must(0, WriteBaseline(&b, cells))
	return b.String()
}

func TestABaselineKeepsVerdictsAlone(t *testing.T) {
	want := tracetest.Cells()
	for i := range want {
		want[i].Seconds, want[i].Reason, want[i].Trace = 0, "", nil
	}
	texts := resaved(baselineOf(tracetest.Cells()))
	texts["the version 1 sample"] = string(must(os.ReadFile("testdata/baseline-v1.json")))
	for form, content := range texts {
		if got, err := ReadBaseline(saved(t, content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
}

func TestBadBaselinesAreRefusedWithTheirCause(t *testing.T) {
	cells := tracetest.Cells()
	for _, c := range [][2]string{
		{baselineOf(nil), "no cells"},
		{baselineOf(append(cells, cells[0])), "naive under update-then-delete is there twice"},
		{baselineOf([]model.Cell{{Strategy: "a", Race: "b", Verdict: "fine"}}), `unknown verdict "fine"`},
		{baselineOf([]model.Cell{{Strategy: "a", Verdict: model.Holds}}), "needs a strategy and a race"},
		{string(must(encodeTrace(tracetest.StaleFill()))), `its format is "cachecheck-trace"`},
	} {
		if _, err := ReadBaseline(saved(t, c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %q", err, c[1])
		}
	}
}

func TestDiffBaseline(t *testing.T) {
	want, got := tracetest.Cells(), tracetest.Cells()
	slices.Reverse(want)
	if diff := DiffBaseline(want, got); diff != nil {
		t.Errorf("the order of cells makes a difference: %q", diff)
	}
	got[0].Verdict, got[0].Property = model.Holds, ""
	got[3].Property = "converges"
	got[4].Strategy = "new\n"
	lines := []string{
		"naive under update-then-delete: expected violated (no-stale-after-write), got holds",
		"lease under leader-pause: expected violated (monotonic-reads), got violated (converges)",
		`new\n under leader-pause: not in the baseline, got holds`,
		"fenced under leader-pause: expected holds, but it was not checked",
	}
	if diff := DiffBaseline(want, got); !slices.Equal(diff, lines) {
		t.Errorf("got:\n%s", strings.Join(diff, "\n"))
	}
}

func TestJUnit(t *testing.T) {
	cells := tracetest.Cells()
	cells[3].Trace, cells[2].Reason = tracetest.Hostile(), "]]>"+tracetest.Nasty
	changed := slices.Clone(cells)
	changed[4].Verdict = model.Violated
	for _, c := range []struct {
		baseline []model.Cell
		failing  []int
	}{{nil, []int{0, 2, 3}}, {cells, nil}, {changed, []int{4}}} {
		path := filepath.Join(t.TempDir(), "junit.xml")
		var got junitReport
		must(0, WriteJUnit(path, cells, c.baseline))
		must(0, xml.Unmarshal(must(os.ReadFile(path)), &got))
		var failing []int
		for i, test := range got.Suite.Cases {
			if test.Failure != nil {
				failing = append(failing, i)
			}
		}
		if !slices.Equal(failing, c.failing) || got.Suite.Failures != len(failing) || got.Suite.Tests != 5 || got.Suite.Time != "31.250" {
			t.Errorf("cases %v fail, want %v, in %+v", failing, c.failing, got.Suite)
		}
		if c.baseline == nil && !strings.Contains(got.Suite.Cases[0].Failure.Detail, "GET k → nil") {
			t.Error("a failure lacks its trace")
		}
	}
}
