package worker

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"
)

// Shelf keeps idle workers, since starting one costs more than a small search does. Its zero value
// is ready, and must be closed.
type Shelf struct {
	mu   sync.Mutex
	idle []*process // oldest first
}

// Pool is [NewPool], but starts with a worker from the shelf if it has one of this launch.
func (s *Shelf) Pool(ctx context.Context, launch Launch) *Pool {
	pool := NewPool(ctx, launch, false)
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.idle, func(p *process) bool { return reflect.DeepEqual(p.launch, launch) }); i >= 0 {
		pool.processes[0] = s.idle[i].endWith(ctx)
		s.idle = slices.Delete(s.idle, i, i+1)
	}
	return pool
}

// Keep takes the worker of a pool whose code has left nothing behind in it.
func (s *Shelf) Keep(pool *Pool) {
	p := pool.processes[0]
	if p == nil || pool.Lost || pool.isolated || !p.outlive() {
		return
	}
	delete(pool.processes, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle = append(s.idle, p); len(s.idle) > 2*runtime.GOMAXPROCS(0) {
		pool.stopping.Go(s.idle[0].stop)
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}

// Close ends the workers.
func (s *Shelf) Close() {
	for _, p := range s.idle {
		p.stop()
	}
}
