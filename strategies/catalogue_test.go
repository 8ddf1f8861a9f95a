package strategies_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/strategies"
)

func TestEveryStrategyReadsItsWrites(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, w *world, name string) {
		s := w.named(name)
		w.wantGet(s, "v0")
		w.wantGet(s, "v0")
		if name != "no-cache" {
			w.wantLoads(1)
		}
		for _, value := range []string{"v1", "", "~absent|", "~", "\x00\xff|"} {
			w.put(s, value)
			w.wantGet(s, value)
			w.wantGet(s, value)
		}
		w.must(s.(strategies.Deleter).Delete(t.Context(), "k"))
		w.wantErr(s, strategies.ErrNotFound)
		w.put(s, "back")
		w.wantGet(s, "back")
	})
}

func TestEveryStrategyReloadsAfterItsTTL(t *testing.T) {
	forEachStrategy(t, func(_ *testing.T, w *world, name string) {
		s := w.named(name)
		w.wantGet(s, "v0")
		w.source.set("k", "v1")
		w.pass(16 * time.Minute)
		w.wantGet(s, "v1")
	})
}

func TestEveryStrategyReturnsTheSourcesErrorAndRecovers(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, w *world, name string) {
		s := w.named(name)
		w.source.fail(errSource)
		w.wantErr(s, errSource)
		if err := s.Put(t.Context(), "k", "v1"); !errors.Is(err, errSource) {
			t.Errorf("Put returned %v", err)
		}
		w.source.fail(nil)
		w.wantGet(s, "v0")
	})
}

func TestDeleteNeedsASourceDeleter(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, w *world, name string) {
		factory, err := strategies.New(name)
		w.must(err)
		s := factory(strategies.Env{Redis: w.client(), Source: struct{ strategies.Source }{w.source}})
		if err := s.(strategies.Deleter).Delete(t.Context(), "k"); !errors.Is(err, strategies.ErrCannotDelete) {
			t.Errorf("Delete returned %v", err)
		}
		w.wantCommands()
		w.wantGet(s, "v0") // on the default clock and generator
	})
}

func TestCatalogue(t *testing.T) {
	infos := strategies.Catalogue()
	if len(infos) != 20 {
		t.Errorf("%d strategies", len(infos))
	}
	_, err := strategies.New("fancy")
	for _, info := range infos {
		if info.Summary == "" || len(info.Summary) >= 60 {
			t.Errorf("%s has the summary %q", info.Name, info.Summary)
		}
		if err == nil || !strings.Contains(err.Error(), info.Name) {
			t.Errorf("the error for an unknown name omits %s: %v", info.Name, err)
		}
	}
}
