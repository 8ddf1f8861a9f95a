package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for explore, and so for its workers too.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_EXPLORE") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func command(line string, more ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append(strings.Fields(line), more...)...)
	cmd.Env = append(os.Environ(), "RUN_AS_EXPLORE=1")
	return cmd
}

// explore runs a command line, which must exit with the given code, and returns what it printed.
func explore(t *testing.T, code exitCode, line string, more ...string) (stdout, stderr string) {
	t.Helper()
	var errors strings.Builder
	cmd := command(line, more...)
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != int(code) {
		t.Fatalf("explore %s %q: want %v, got %v\n%s%s", line, more, code, err, out, &errors)
	}
	return string(out), errors.String()
}

func exploreJSON[T checkJSON | replayJSON](t *testing.T, code exitCode, line string, more ...string) (printed T) {
	t.Helper()
	out, _ := explore(t, code, line, append(more, "--json")...)
	if err := json.Unmarshal([]byte(out), &printed); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	return printed
}

func TestBadUsageNamesTheCause(t *testing.T) {
	t.Parallel()
	const naive = "check --strategy naive --race cancel "
	for line, words := range map[string]string{
		"chek":                                "check",
		"check --race cancel":                 "fenced",
		"check --strategy niave":              "single-flight",
		"check --strategy naive --race pause": "leader-pause",
		naive + "--property fresh":            "no-stale-after-write",
		naive + "--property bounded-loads=x":  "bounded-loads",
		naive + "--faults fire=1":             "lost-reply",
		naive + "--faults pause=-1":           "from 0 to 100",
		naive + "--readers 99999999":          "from 0 to 10000",
		naive + "--instances 0":               "at least 1",
		naive + "--search deep":               "exhaustive",
		naive + "--budget 0s":                 "above 0",
		"matrix --shard 3/2":                  "I/N",
		"matrix --expect main.go":             "main.go",
		"replay missing.json":                 "missing.json",
		"replay ../../docs/matrix.json":       "baseline",
	} {
		if out, said := explore(t, exitUsage, line); out != "" || !strings.Contains(said, words) {
			t.Errorf("explore %s printed %q and said %q, want %q", line, out, said, words)
		}
	}
}

func TestOutputIsPlainAndFitsEightyColumns(t *testing.T) {
	t.Parallel()
	for line, code := range map[string]exitCode{
		"list": 0, "--help": 0, "--version": 0, "check --help": 0, "matrix --help": 0, "replay --help": 0, "burst --help": 0,
		"check --strategy fenced --race eviction":                               0,
		"check --strategy lease --race leader-pause --property monotonic-reads": exitViolated,
		"matrix --strategy no-cache":                                            0,
	} {
		out, said := explore(t, code, line)
		for row := range strings.Lines(out) {
			if len([]rune(row)) > 81 || strings.Contains(row, "\x1b") {
				t.Errorf("explore %s printed %q", line, row)
			}
		}
		if out == "" || said != "" {
			t.Errorf("explore %s printed %q and said %q", line, out, said)
		}
	}
}

func TestShellCompletesNames(t *testing.T) {
	t.Parallel()
	if out, _ := explore(t, 0, "__complete check --race", ""); !strings.Contains(out, "leader-crash\t") {
		t.Errorf("got %s", out)
	}
}
