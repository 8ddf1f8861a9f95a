package gozero

import (
	"runtime"
	"testing"

	"github.com/cachecheck/cachecheck/examples/internal/verdicts"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

// A replay runs in this process. On one processor, as in a worker, go-zero adds its hooks before
// its client's first dials run; on more, they race and the replay may not repeat itself.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	m.Run()
}

func TestVerdicts(t *testing.T) {
	verdicts.OfCache(t, "github.com/zeromicro/go-zero", New,
		verdicts.Violated(races.UpdateThenDelete(), properties.NoStaleAfterWrite()),
		verdicts.Violated(races.UpdateThenDelete(), properties.Converges()),
		verdicts.Violated(races.InsertAfterMiss(), properties.Converges()),
		verdicts.Violated(verdicts.FailedDelete(), properties.NoStaleAfterWrite()),
		verdicts.Violated(races.WriterCrash(), properties.Converges()),
		verdicts.Violated(races.LeaderPause(), properties.MonotonicReads()),
		verdicts.Holds(verdicts.LocalStampede(), properties.BoundedLoads(1)).Slow(),
		verdicts.Violated(races.ColdStampede(), properties.BoundedLoads(1)),
		verdicts.Holds(races.ColdStampede(), properties.BoundedLoads(2)),
		verdicts.Violated(races.Cancel(), properties.ContainedErrors()),
		verdicts.Holds(races.LeaderCrash(), properties.Recovers(), properties.KeysExpire()),
		verdicts.Holds(verdicts.Readers(2, races.LostReply()), properties.Recovers(), properties.KeysExpire()),
	)
}
