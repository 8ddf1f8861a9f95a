package instance

import (
	"context"
	"time"

	"github.com/cachecheck/cachecheck/clock"
)

// watchedClock is Env.Clock. It notes when the code reads the time.
type watchedClock struct{ s *session }

func (c watchedClock) Now() time.Time {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	c.s.out.ReadClock = true
	return time.Now()
}

func (watchedClock) Sleep(ctx context.Context, d time.Duration) error {
	return clock.Wall().Sleep(ctx, d)
}
