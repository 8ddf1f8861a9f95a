package strategies

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// load reads the row from the source. An absent row is an entry, not an error.
func (c *cache) load(ctx context.Context, k key) (entry, error) {
	if c.loadTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.loadTimeout, ErrLoadTimeout)
		defer cancel()
	}
	row, took, err := c.timeLoad(ctx, k)
	switch {
	case err == nil:
		return entry{value: row.Value, version: row.Version, loadTime: took}, nil
	case errors.Is(err, ErrNotFound):
		return entry{absent: true, version: row.Version, loadTime: took}, nil
	case errors.Is(context.Cause(ctx), ErrLoadTimeout):
		return entry{}, fmt.Errorf("%w after %v", ErrLoadTimeout, c.loadTimeout)
	}
	return entry{}, err
}

// commit stores or deletes the row, and returns the change with its version.
func (c *cache) commit(ctx context.Context, k key, change entry) (entry, error) {
	var row Row
	var err error
	if change.absent {
		row, err = c.source.(SourceDeleter).Delete(ctx, k.row)
	} else {
		row, err = c.source.Store(ctx, k.row, change.value)
	}
	change.version = row.Version
	return change, err
}

// timeLoad reads the clock only if something needs the load's time. Code that cannot tell the time
// is much faster to check.
func (c *cache) timeLoad(ctx context.Context, k key) (row Row, took time.Duration, err error) {
	if c.observer != nil || c.beta > 0 {
		defer func(start time.Time) {
			took = c.clock.Now().Sub(start)
			c.observe(LoadTime, took)
		}(c.clock.Now())
	}
	row, err = c.source.Load(ctx, k.row)
	return row, 0, err
}
