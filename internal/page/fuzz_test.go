package page

import (
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

// scrambled builds steps in any order, as a file may hold them but no search would produce them.
func scrambled(data []byte, text model.Text) *model.Trace {
	b := tracetest.New(8)
	for ; len(data) >= 3; data = data[3:] {
		who, has := int(data[1]), func(bit int) bool { return data[2]>>bit&1 == 1 }
		if has(0) {
			b.Tick(time.Second)
		}
		kind := model.MoveKind(data[0]) % (model.LoseMessage + 1)
		s := b.Add(model.Step{Move: model.Move{Kind: kind, Instance: who & 7, Call: who >> 3 & 3, Op: who >> 5}, Setup: has(1)})
		if has(2) {
			s.Commands, s.Reply = [][]model.Text{model.Convert[model.Text](strings.Split(string(text), " "))}, text
		}
		if has(3) {
			s.Words, s.Outcome, s.Site, s.Caller = []model.Text{text}, text, string(text), string(text)
		}
		if has(4) {
			s.Returns = []model.Return{{Instance: who >> 5, Call: s.Call, Err: text}}
		}
		if has(5) {
			b.SetKey(text+model.Text(rune('a'+who&7)), text, time.Second)
		}
	}
	return b.Broken("converges", text)
}

func FuzzEveryView(f *testing.F) {
	for kind := range byte(model.LoseMessage + 1) {
		f.Add([]byte{0, 9, 0, 1, 9, 4, kind, 9, kind, kind, 0, 63, 2, 9, 16}, "eval "+tracetest.Nasty)
	}
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		trace := scrambled(data[:min(len(data), 150)], model.Text(text[:min(len(text), 100)]))
		var out strings.Builder
		check(t, report.Step(strings.NewReader(strings.Repeat("\n", 100)), &out, trace, report.Style{Width: 40 + len(text)}))
		if shown := out.String() + report.Trace(trace, report.Style{}) + report.Mermaid(trace); !tracetest.IsInert(shown) {
			t.Errorf("unsafe output: %q", shown)
		}
		v := newTimeline(trace)
		if len(v.Steps) != report.Steps(trace) || len(v.Steps) == 0 {
			t.Errorf("the page has %d steps, and the table %d", len(v.Steps), report.Steps(trace))
		}
		for _, s := range v.Spans {
			if s.From < 1 || s.From > s.To || s.To > len(v.Lines) {
				t.Errorf("%+v is outside the %d lines", s, len(v.Lines))
			}
		}
		for _, b := range v.Redis.Boxes {
			if b.From > b.To || b.To > len(v.Lines) {
				t.Errorf("%+v is outside the %d lines", b, len(v.Lines))
			}
		}
	})
}
