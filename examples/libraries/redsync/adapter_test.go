package redsync

import (
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/examples/internal/verdicts"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

func TestVerdicts(t *testing.T) {
	verdicts.OfLock(t, "github.com/go-redsync/redsync/v4", New,
		verdicts.Holds(verdicts.Contenders(3, races.ColdStampede()), properties.MutualExclusion(), properties.LockOwnership()),
		verdicts.Holds(verdicts.Readers(2, races.LeaderCrash()), properties.MutualExclusion(), properties.LockOwnership(), properties.Recovers()),
		verdicts.Holds(verdicts.Contenders(2, races.LostReply()), properties.MutualExclusion(), properties.LockOwnership()),
		verdicts.Violated(verdicts.Readers(1, races.LostReply()), properties.BoundedWait(500*time.Millisecond)),
		verdicts.Violated(verdicts.Contenders(2, races.LeaderPause()), properties.MutualExclusion()),
		verdicts.Holds(verdicts.Contenders(2, races.LeaderPause()), properties.LockOwnership()),
		verdicts.Violated(verdicts.Contenders(2, races.Failover()), properties.MutualExclusion()),
		verdicts.Violated(races.LostLock(), properties.MutualExclusion()),
		verdicts.Holds(races.LostLock(), properties.LockOwnership()),
	)
}
