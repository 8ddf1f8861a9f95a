package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

func TestModelsAgreeWithExplore(t *testing.T) {
	l, err := newLab(t.Context(), settings{runs: 1, small: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.close() })
	untimed, slow, timed := untimedProtocol(2), slowProtocol(2), timedProtocol(3, 1)
	const lease = "-DR=2 -DW=1 -DE=1"
	for _, c := range []contest{
		{work: "versioned-lease", file: "lease.pml", defines: lease, flags: lostLock(2, 1, 1), want: model.Holds},
		{work: "lease", file: "lease.pml", defines: lease + " -DUNGUARDED", flags: "--strategy lease --race lost-lock --readers 2", want: model.Violated},
		untimed.contest(untimed.sound, "", model.Holds),
		untimed.contest(untimed.broken, " -DBROKEN", model.Violated),
		slow.contest(slow.sound, "", model.Holds),
		slow.contest(slow.broken, " -DBROKEN", model.Violated),
		timed.contest(timed.sound, "", model.Holds),
		timed.contest(timed.broken, " -DBROKEN", model.Violated),
	} {
		t.Run(c.work, func(t *testing.T) {
			t.Parallel()
			_, _, err := l.hold(c, new(sheet))
			redistest.Require(t, err)
		})
	}
}

func TestAnUnfinishedVerifierHasNoVerdict(t *testing.T) {
	const finished = "State-vector 68 byte, depth reached 50, errors: 0\n1.25e+08 states, stored\n"
	if o, err := readVerifier(finished); err != nil || o.Verdict != model.Holds || o.States != 125_000_000 {
		t.Errorf("a finished search gives %+v, %v", o, err)
	}
	for _, printed := range []string{
		"",
		"error: max search depth too small\n" + finished,
		"pan: reached -DMEMLIM bound\nWarning: Search not completed\n" + finished,
		"pan:1: invalid end state (at depth 3)\n" + strings.Replace(finished, "errors: 0", "errors: 1", 1),
	} {
		if o, err := readVerifier(printed); err == nil {
			t.Errorf("%q gives %s", printed, o.Verdict)
		}
	}
}

func TestEveryBenchmarkReplacesItsOwnBlockAlone(t *testing.T) {
	page, err := os.ReadFile("../docs/performance.md")
	more, moreErr := os.ReadFile("../docs/real-servers.md")
	if page, err = append(page, more...), errors.Join(err, moreErr); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, prefix := range []string{"OLD ", "NEW "} {
		for _, b := range benchmarks {
			if err := replaceBlock(path, b.name, prefix+b.name+"\n"); err != nil {
				t.Fatal(err)
			}
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(got); strings.Contains(text, "OLD ") || strings.Count(text, "NEW ") != len(benchmarks) ||
		strings.Count(text, "\n## ") != strings.Count(string(page), "\n## ") {
		t.Errorf("the page became:\n%s", text)
	}
	if replaceBlock(path, "unknown", "") == nil {
		t.Error("a block that the page lacks was accepted")
	}
}
