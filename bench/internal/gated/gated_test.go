package gated_test

import (
	"errors"
	"testing"

	"github.com/cachecheck/cachecheck/bench/internal/gated"
	"github.com/cachecheck/cachecheck/strategies"
)

func firstFailure(t *testing.T, factory strategies.Factory, schedules int) error {
	rig, err := gated.Start(t.Context(), factory, gated.Bounds{Readers: 3, Writers: 1, LostLocks: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer rig.Close()
	for seed := range schedules {
		if err := rig.Run(t.Context(), seed); err != nil {
			t.Log("failed with seed", seed)
			return err
		}
	}
	return nil
}

func TestFindsTheStaleReadOfNaive(t *testing.T) {
	if err := firstFailure(t, strategies.Naive(), 20_000); !errors.Is(err, gated.ErrStale) {
		t.Errorf("got %v, want a stale read", err)
	}
}

func TestPassesVersionedLease(t *testing.T) {
	if err := firstFailure(t, strategies.VersionedLease(), 300); err != nil {
		t.Error(err)
	}
}
