package rediscache

import (
	"testing"

	"github.com/cachecheck/cachecheck/examples/internal/verdicts"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

func TestVerdicts(t *testing.T) {
	verdicts.OfCache(t, "github.com/go-redis/cache/v9", New,
		verdicts.Violated(races.UpdateThenDelete(), properties.NoStaleAfterWrite()),
		verdicts.Violated(races.UpdateThenDelete(), properties.Converges()),
		verdicts.Holds(races.InsertAfterMiss(), properties.Converges()),
		verdicts.Holds(verdicts.FailedDelete(), properties.NoStaleAfterWrite()),
		verdicts.Violated(races.WriterCrash(), properties.Converges()),
		verdicts.Violated(races.LeaderPause(), properties.MonotonicReads()),
		verdicts.Holds(verdicts.LocalStampede(), properties.BoundedLoads(1)),
		verdicts.Violated(races.ColdStampede(), properties.BoundedLoads(1)),
		verdicts.Holds(races.ColdStampede(), properties.BoundedLoads(2)),
		verdicts.Violated(races.Cancel(), properties.ContainedErrors()),
		verdicts.Holds(races.LeaderCrash(), properties.Recovers(), properties.KeysExpire()),
		verdicts.Holds(verdicts.Readers(2, races.LostReply()), properties.Recovers(), properties.KeysExpire()),
	)
}
