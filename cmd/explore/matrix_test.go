package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/files"
)

func TestMatrixIsAsTheDocsSay(t *testing.T) {
	t.Parallel()
	explore(t, 0, "matrix --budget 1h --expect ../../docs/matrix.json")
}

func TestShardsShareOutTheCells(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	seen := map[string]int{}
	for shard := 1; shard <= 3; shard++ {
		baseline, junit, page := filepath.Join(dir, "m.json"), filepath.Join(dir, "m.xml"), filepath.Join(dir, "m.html")
		out, _ := explore(t, 0, fmt.Sprintf("matrix --strategy naive,fenced --race eviction,cancel --json --shard %d/3", shard),
			"--junit", junit, "--html", page, "--traces", dir)
		if err := os.WriteFile(baseline, []byte(out), 0o600); err != nil {
			t.Fatal(err)
		}
		cells, err := files.ReadBaseline(baseline)
		for _, c := range cells {
			seen[c.Strategy+"."+c.Race]++
		}
		if report, _ := os.ReadFile(junit); err != nil || strings.Count(string(report), "<testcase") != len(cells) {
			t.Errorf("%v, and %d cells in\n%s", err, len(cells), report)
		}
	}
	if want := "map[fenced.cancel:1 fenced.eviction:1 naive.cancel:1 naive.eviction:1]"; fmt.Sprint(seen) != want {
		t.Errorf("got %v", seen)
	}
	explore(t, exitViolated, "replay", filepath.Join(dir, "naive.eviction.json"))
}

func TestChangedVerdictFails(t *testing.T) {
	t.Parallel()
	const cell = "matrix --strategy fenced --race eviction"
	out, _ := explore(t, 0, cell+" --json")
	path := filepath.Join(t.TempDir(), "m.json")
	if err := os.WriteFile(path, []byte(strings.Replace(out, "holds", "sampled", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, _ := explore(t, exitViolated, cell+" --expect", path); !strings.Contains(out, "sampled") {
		t.Errorf("got %s", out)
	}
}
