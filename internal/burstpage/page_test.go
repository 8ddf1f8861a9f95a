package burstpage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/burstpage"
	"github.com/cachecheck/cachecheck/internal/burstplan"
)

func TestPageIsDrawnToScaleAndSelfContained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "burst.html")
	err := burstpage.Write(path, burstplan.Report{Callers: 100, Keys: 1,
		Runs: []burstplan.Run{
			{Strategy: "naive", Instances: 1, Loads: 80, Errors: 1, FirstError: "<script>"},
			{Strategy: "naive", Instances: 4, Loads: 20, P50: 10, P95: 20, P99: 50},
		},
		Spread: &burstplan.Spread{Plain: []int{1000}, Jittered: []int{600, 400}},
	})
	if err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(path)
	for _, want := range []string{`"loads" width="25%"`, `"p95" width="40%"`, `y="60%" width="40%" height="40%"`, `rowspan="2"`, "&lt;script&gt;"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"<script", "://", "NaN", "ZgotmplZ"} {
		if strings.Contains(string(page), unwanted) {
			t.Errorf("the page has %s", unwanted)
		}
	}
}
