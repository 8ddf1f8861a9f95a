package realredis

import (
	"testing"

	"github.com/cachecheck/cachecheck/internal/guard"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// Replay is [properties.Replay] against a private redis-server: it fails the test if the violation
// in the trace file reproduces there. Give the trace's property if it is your own.
func Replay(t testing.TB, factory strategies.Factory, path string, own ...schedule.Property) {
	t.Helper()
	guard.ReplayFile(t, factory, path, Start(t), func(trace *schedule.Trace) ([]schedule.Property, error) {
		return properties.OfTrace(trace, own...)
	})
}

// Start returns a private redis-server for one [schedule.Replay], and stops it when the test ends.
func Start(t testing.TB) schedule.Server {
	return &lazyServer{t: t}
}

// lazyServer starts with the first step, so the workers that run the test again never start it.
type lazyServer struct {
	t      testing.TB
	server *Server
}

func (s *lazyServer) Apply(step schedule.Step) (err error) {
	if s.server == nil {
		if s.server, err = Open(s.t.Context(), ""); err != nil {
			return err
		}
		s.t.Cleanup(func() { _ = s.server.Close() })
	}
	return s.server.Apply(step)
}
