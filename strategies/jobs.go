package strategies

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// jobs runs background work until it is stopped. When idle, it equals its zero value.
type jobs struct {
	mu      sync.Mutex
	running map[chan struct{}]context.CancelFunc // by the channel that closes when the job ends
	stopped bool
}

// start runs work in the background with the values of ctx, unless stop was called.
func (j *jobs) start(ctx context.Context, work func(context.Context)) (started bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stopped {
		return false
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	insert(&j.running, done, cancel)
	go func() {
		defer close(done)
		defer cancel()
		work(ctx)
		j.mu.Lock()
		defer j.mu.Unlock()
		discard(&j.running, done)
	}()
	return true
}

// stop cancels every job and waits for it.
func (j *jobs) stop() {
	j.mu.Lock()
	j.stopped = true
	for _, cancel := range j.running {
		cancel()
	}
	ends := slices.Collect(maps.Keys(j.running))
	j.mu.Unlock()
	for _, done := range ends {
		<-done
	}
}

// insert and discard keep a map nil while it is empty, so that an idle strategy's memory is as it
// began, which lets the checker merge states.
func insert[K comparable, V any](m *map[K]V, k K, v V) {
	if *m == nil {
		*m = make(map[K]V)
	}
	(*m)[k] = v
}

func discard[K comparable, V any](m *map[K]V, k K) {
	delete(*m, k)
	if len(*m) == 0 {
		*m = nil
	}
}
