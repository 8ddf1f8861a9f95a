package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/files"
)

var long = flag.Bool("long", false, "also run the tests that take minutes")

func TestMatrixIsAsTheDocsSay(t *testing.T) {
	t.Parallel()
	// Half of the matrix's time goes on the four cells where these meet.
	slowStrategies, slowRaces := []string{"flight-lock", "refresh-ahead"}, []string{"many-keys", "redis-outage"}
	others := func(section string, slow []string) (names []string) {
		for _, e := range catalogue()[section] {
			if *long || !slices.Contains(slow, e.Name) {
				names = append(names, e.Name)
			}
		}
		return names
	}
	const matrix = "matrix --budget 1h --expect ../../docs/matrix.json --strategy"
	explore(t, 0, matrix, strings.Join(others("strategies", slowStrategies), ","))
	explore(t, 0, matrix, strings.Join(slowStrategies, ","), "--race", strings.Join(others("races", slowRaces), ","))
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
