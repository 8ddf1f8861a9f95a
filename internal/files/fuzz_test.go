package files

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

// Whatever opens must print safely, and save as something that opens the same.
func FuzzTrace(f *testing.F) {
	for _, trace := range []*model.Trace{tracetest.StaleFill(), tracetest.Hostile(), tracetest.Crowd(4)} {
		f.Add(must(encodeTrace(trace)))
	}
	f.Add(must(os.ReadFile("testdata/trace-v1.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		trace, err := decodeTrace(bytes.NewReader(data))
		if err != nil {
			return
		}
		if text := report.Trace(trace, report.Style{}); !tracetest.IsInert(text) {
			t.Errorf("unsafe output: %q", text)
		}
		first := must(encodeTrace(trace))
		if second := must(encodeTrace(must(decodeTrace(bytes.NewReader(first))))); !bytes.Equal(first, second) {
			t.Errorf("saving twice changes the file:\n%s\n%s", first, second)
		}
	})
}

func FuzzBaseline(f *testing.F) {
	f.Add(baselineOf(tracetest.Cells()))
	f.Fuzz(func(t *testing.T, data string) {
		cells, err := decodeBaseline(strings.NewReader(data))
		if err != nil {
			return
		}
		if diff := DiffBaseline(cells, must(decodeBaseline(strings.NewReader(baselineOf(cells))))); diff != nil {
			t.Errorf("saving changes the baseline: %q", diff)
		}
		if text := report.Matrix(cells, report.Style{}) + strings.Join(DiffBaseline(cells, nil), "\n"); !tracetest.IsInert(text) {
			t.Errorf("unsafe output: %q", text)
		}
	})
}
