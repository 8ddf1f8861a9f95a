package acceptance

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// jittering caches a row for 50 s or for 100 s.
type jittering struct {
	aside
	rand *rand.Rand
}

func (j jittering) Get(ctx context.Context, key string) (string, error) {
	return j.get(ctx, key, 50*time.Second<<j.rand.IntN(2))
}

func newJittering(env strategies.Env) strategies.Strategy { return jittering{asideOf(env), env.Rand} }

// withAndWithoutSymmetry calls judge for each of some seeds.
func withAndWithoutSymmetry(t *testing.T, s schedule.Scenario, p schedule.Property, judge func(with, without schedule.Result)) {
	t.Helper()
	for s.Seed = range uint64(5) {
		plain := s
		plain.Search.NoSymmetry = true
		judge(schedule.Explore(t, newJittering, s, p), schedule.Explore(t, newJittering, plain, p))
	}
}

func TestJitterThatNeverShowsKeepsSymmetry(t *testing.T) {
	t.Parallel()
	withAndWithoutSymmetry(t, schedule.Scenario{Readers: 4}, properties.KeysExpire(), func(with, without schedule.Result) {
		if with.Verdict != schedule.Holds || without.Verdict != schedule.Holds || 2*with.States > without.States {
			t.Errorf("%s in %d states, and with no symmetry %s in %d", with.Verdict, with.States, without.Verdict, without.States)
		}
	})
}

func TestJitterDecidesWhetherAStaleRowOutlastsTheSettleTime(t *testing.T) {
	t.Parallel()
	violations := 0
	s := schedule.Scenario{Readers: 2, Writers: 1, Settle: time.Minute}
	withAndWithoutSymmetry(t, s, properties.Converges(), func(with, without schedule.Result) {
		if with.Verdict != without.Verdict {
			t.Errorf("seed %d: %s, but with no symmetry %s", with.Scenario.Seed, with.Verdict, without.Verdict)
		} else if with.Verdict == schedule.Violated {
			violations++
		}
	})
	if violations == 0 {
		t.Error("no seed gave a reader the longer TTL")
	}
}
