package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

func saveFailure(t *testing.T, flags string) (path string, printed checkJSON) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "a trace.json")
	return path, exploreJSON[checkJSON](t, exitViolated, "check --budget 1h "+flags, "--out", path)
}

func TestFromCheckToReplay(t *testing.T) {
	t.Parallel()
	path, found := saveFailure(t, "--strategy naive --race update-then-delete")
	if got := exploreJSON[replayJSON](t, exitViolated, "replay", path); !got.Reproduced || got.Steps != found.Steps || got.Steps > 12 {
		t.Errorf("found %+v, replayed %+v", found, got)
	}
	page := path + ".html"
	if out, _ := explore(t, exitViolated, "replay --mermaid --html", page, path); !strings.Contains(out, "sequenceDiagram") {
		t.Errorf("got %s", out)
	}
	if html, err := os.ReadFile(page); !strings.Contains(string(html), "no-stale-after-write") {
		t.Errorf("the page lacks the property (%v)", err)
	}

	edit := func(change func(*model.Trace)) {
		trace, err := files.ReadTrace(path)
		if err == nil {
			change(trace)
			err = files.WriteTrace(path, trace)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	edit(func(trace *model.Trace) { trace.Steps = trace.Steps[:len(trace.Steps)-1] })
	explore(t, 0, "replay", path)
	edit(func(trace *model.Trace) { trace.Strategy = "versioned" })
	if got := exploreJSON[replayJSON](t, exitIncomplete, "replay", path); got.Reproduced || got.Departure == "" {
		t.Errorf("other code gave %+v", got)
	}
}

func TestFaultsReproduceOnRedis(t *testing.T) {
	t.Parallel()
	redistest.Start(t)
	for fault, flags := range map[model.Fault]string{
		model.Pause:       "--strategy lease --race leader-pause --property monotonic-reads",
		model.Crash:       "--strategy cache-lock --race leader-crash --property recovers",
		model.Outage:      "--strategy fail-open --race redis-outage",
		model.LostReply:   "--strategy mutex --race lost-reply --property lock-ownership",
		model.LateCommand: "--strategy double-delete --race late-command --property converges",
		model.Evict:       "--strategy versioned --race eviction",
		model.LoseLock:    "--strategy lease --race lost-lock --property bounded-loads=1 --writers 0",
		model.Failover:    "--strategy fenced --race failover",
		model.Cancel:      "--strategy single-flight --race cancel",
		model.SourceError: "--strategy versioned --race source-error",
		model.ReplicaLag:  "--strategy fenced --race replica-lag",
	} {
		path, _ := saveFailure(t, flags)
		trace, err := files.ReadTrace(path)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(trace.Steps, func(s model.Step) bool { spent, ok := s.Kind.Spends(); return ok && spent == fault }) {
			t.Errorf("%s: the trace has no %v", flags, fault)
		}
		if got := exploreJSON[replayJSON](t, exitViolated, "replay --redis", path); !got.Reproduced || got.Recorded {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
}
