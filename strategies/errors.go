package strategies

import (
	"context"
	"errors"
	"fmt"
)

// Errors that the strategies of this package return. Test for them with [errors.Is].
var (
	// ErrBusy reports that a reader gave up waiting for another caller's load.
	ErrBusy = errors.New("another caller is loading the key")
	// ErrUnavailable wraps an error from Redis.
	ErrUnavailable = errors.New("cache unavailable")
	// ErrUndecodable reports a cached value that this package did not write.
	ErrUndecodable = errors.New("cached value cannot be decoded")
	// ErrInvalidKey reports a key that failed validation.
	ErrInvalidKey = errors.New("invalid key")
	// ErrLoadTimeout reports a load that outlasted [WithLoadTimeout].
	ErrLoadTimeout = errors.New("load timed out")
	// ErrCannotDelete reports a Delete in front of a [Source] that is no [SourceDeleter].
	ErrCannotDelete = errors.New("cannot delete: the Source does not implement SourceDeleter")
)

// fromRedis marks a command's error as Redis's, unless the caller's context caused it.
func fromRedis(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func isOutage(err error) bool { return errors.Is(err, ErrUnavailable) }
