package report_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func stepped(t *testing.T, trace *model.Trace, commands string) string {
	t.Helper()
	var out strings.Builder
	if err := report.Step(strings.NewReader(commands), &out, trace, report.Style{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLayouts(t *testing.T) {
	var style report.Style
	scenario := tracetest.StaleFill().Scenario
	scenario.Faults.Pause, scenario.Seed = 1, 7
	scenario.Properties = []model.Property{{Name: "bounded-loads=2"}, {Name: "lock-ownership"}}
	unfinished := tracetest.Crowd(1)
	unfinished.Property, unfinished.Message, unfinished.Advice = "", "", ""
	for name, got := range map[string]string{
		"violated":        report.Result(model.Result{Verdict: model.Violated, Trace: tracetest.StaleFill()}, style),
		"holds":           report.Result(model.Result{Verdict: model.Holds, Scenario: scenario, NotExercised: []string{"lock-ownership"}, States: 1234567, Executions: 214, Elapsed: 530 * time.Millisecond}, style),
		"sampled":         report.Result(model.Result{Verdict: model.Sampled, Scenario: scenario, Runs: 10000, Executions: 1}, style),
		"incomplete":      report.Result(model.Result{Verdict: model.Incomplete, Scenario: scenario, Reason: "the model lacks FUNCTION", Covered: "every schedule with no fault", Trace: unfinished}, style),
		"three-instances": report.Trace(tracetest.Faulty(1), style),
		"six-instances":   report.Trace(tracetest.Crowd(6), style),
		"stepper":         stepped(t, tracetest.Faulty(1), "7\n15\n"),
		"mermaid":         report.Mermaid(tracetest.Faulty(1)),
		"matrix":          report.Matrix(tracetest.Cells(), style),
	} {
		path := filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != strings.ReplaceAll(string(want), "\r\n", "\n") {
			t.Errorf("%s differs (%v); if this is right, run go test -update:\n%s", path, err, got)
		}
	}
}

func expectWidth(t *testing.T, text string, width int) {
	t.Helper()
	for line := range strings.Lines(text) {
		if uniseg.StringWidth(line) > width {
			t.Fatalf("a line is wider than %d columns:\n%s", width, line)
		}
	}
}

func TestTablesFitAndNumberTheirRows(t *testing.T) {
	wide := tracetest.New(3)
	for i := 1; i <= 3; i++ {
		wide.Start(i, i).Send(tracetest.Nil, "get", model.Text(strings.Repeat("鍵", 30))).Deliver()
	}
	traces := []*model.Trace{tracetest.StaleFill(), tracetest.Faulty(2), tracetest.Hostile(), wide.Trace}
	for _, instances := range []int{1, 2, 3, 4, 6, 12, 13, 40} {
		traces = append(traces, tracetest.Crowd(instances))
	}
	numbered := regexp.MustCompile(`(?m)^ *\d+ +\S+ [│├]`)
	for _, trace := range traces {
		for _, width := range []int{40, 80, 132} {
			text := report.Trace(trace, report.Style{Width: width})
			expectWidth(t, text, width)
			if got, want := len(numbered.FindAllString(text, -1)), report.Steps(trace); got != want {
				t.Errorf("%d rows are printed, but Steps says %d:\n%s", got, want, text)
			}
		}
	}
}

func TestALargeMatrixFits(t *testing.T) {
	for strategies, blocks := range map[int]int{20: 1, 40: 2} {
		var cells []model.Cell
		for i := range strategies * 24 {
			cells = append(cells, model.Cell{Strategy: fmt.Sprintf("source-version%02d", i/24), Race: fmt.Sprintf("update-then-dele%02d", i%24), Verdict: model.Holds})
		}
		text := report.Matrix(cells, report.Style{})
		expectWidth(t, text, 80)
		if strings.Count(text, " ·") != len(cells) || strings.Count(text, "dele00") != blocks {
			t.Errorf("want %d marks in %d blocks:\n%s", len(cells), blocks, text)
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	trace := tracetest.Faulty(1)
	coloured, plain := report.Trace(trace, report.Style{Colour: true}), report.Trace(trace, report.Style{})
	stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "")
	if coloured == plain || regexp.MustCompile(` +\n`).ReplaceAllString(stripped, "\n") != plain {
		t.Errorf("without its colours, the table is:\n%s", stripped)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const nasty = tracetest.Nasty
	trace := tracetest.Hostile()
	scenario := trace.Scenario
	scenario.Properties = []model.Property{{Name: nasty}}
	for name, text := range map[string]string{
		"violated":   report.Result(model.Result{Verdict: model.Violated, Trace: trace}, report.Style{}),
		"incomplete": report.Result(model.Result{Verdict: model.Incomplete, Scenario: scenario, Reason: nasty, Covered: nasty, NotExercised: []string{nasty}}, report.Style{}),
		"stepper":    stepped(t, trace, strings.Repeat("\n", 10)),
		"mermaid":    report.Mermaid(trace),
		"matrix": report.Matrix([]model.Cell{
			{Strategy: nasty, Race: nasty, Verdict: model.Violated, Property: nasty},
			{Strategy: "a", Race: nasty, Verdict: model.Incomplete, Reason: nasty},
		}, report.Style{}),
	} {
		if !tracetest.IsInert(text) || !strings.Contains(text, "x1b[2J") {
			t.Errorf("%s: %q", name, text)
		}
	}
}

func TestMermaidSyntaxInUsersTextIsEncoded(t *testing.T) {
	body := strings.TrimSuffix(strings.TrimPrefix(report.Mermaid(tracetest.Hostile()), "```mermaid\nsequenceDiagram\n"), "```\n")
	ours := regexp.MustCompile(`#\d+;|<br/>|^    \w+--?>>`)
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "    ") || strings.ContainsAny(ours.ReplaceAllString(line, ""), "#;%<>`\\") {
			t.Errorf("syntax got through: %s", line)
		}
	}
}

func TestStepperCommands(t *testing.T) {
	prompt := regexp.MustCompile(`\[(\d+)/7\]`)
	for commands, want := range map[string]string{
		"":                       "1",
		"\nn\r\np\nP\np\n":       "1 2 3 2 1 1",
		"6\n0\n8\nwhat\nq\nn\n":  "1 6 6 6 6",
		strings.Repeat("\n", 20): "1 2 3 4 5 6 7",
	} {
		var visited []string
		for _, match := range prompt.FindAllStringSubmatch(stepped(t, tracetest.StaleFill(), commands), -1) {
			visited = append(visited, match[1])
		}
		if got := strings.Join(visited, " "); got != want {
			t.Errorf("%q visits %s, want %s", commands, got, want)
		}
	}
}
