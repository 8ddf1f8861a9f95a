// Package search drives a world: exhaustively, at random, and towards a shorter counterexample.
package search

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// Schedule is a way from the initial state to a halted one.
type Schedule struct {
	Moves []model.Move
	End   *world.State
}

// Meter counts a search's work, reports it, and stops it when time or memory runs out.
type Meter struct {
	Context  context.Context
	Memory   int64
	Progress func(model.Progress)
	Began    time.Time
	// MaxCount, unless 0, stops the search as the memory limit does.
	MaxCount int64
	// Threads is how many an exhaustive search may use. Threaded says that it has used several, so
	// that the schedule which it found first is a matter of chance.
	Threads  int
	Threaded bool

	// Count is the number of states visited, or of schedules sampled.
	Count int64
	// Covered is the number of faults up to which every schedule has been covered, or -1.
	Covered int

	mu       sync.Mutex
	reported time.Time
}

// ErrMemory says that a search has used all the memory that it may.
var ErrMemory = errors.New("the memory limit is reached")

// check returns why the search must stop, if it must, given the work that Count lacks so far.
func (m *Meter) check(more int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Context.Err() != nil {
		return context.Cause(m.Context)
	}
	if m.MaxCount > 0 && m.Count+more >= m.MaxCount {
		return ErrMemory
	}
	if time.Since(m.reported) < 50*time.Millisecond {
		return nil
	}
	m.reported = time.Now()
	if m.Progress != nil {
		m.Progress(model.Progress{States: m.Count + more, Faults: m.Covered + 1, Elapsed: time.Since(m.Began)})
	}
	usage := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(usage)
	if used := usage[0].Value.Uint64() - usage[1].Value.Uint64() - usage[2].Value.Uint64(); used > uint64(m.Memory) {
		return fmt.Errorf("%w (%d MiB)", ErrMemory, m.Memory>>20)
	}
	return nil
}
