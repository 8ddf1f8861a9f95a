package strategies

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxDuration keeps sums of settings far from overflow.
const maxDuration = 10 * 365 * 24 * time.Hour

func within[T int | float64 | time.Duration](name string, v, least, most T) error {
	if v >= least && v <= most {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", name, v, least, most)
}

// span checks a duration that Redis must be able to count.
func span(name string, d time.Duration) error { return within(name, d, time.Millisecond, maxDuration) }

func positive(name string, n int) error {
	if n < 1 {
		return fmt.Errorf("%s is %d, but must be at least 1", name, n)
	}
	return nil
}

// WithTTL sets how long a value lives in Redis: by default 60 s, or 15 min in [LogicalExpiry].
func WithTTL(ttl time.Duration) Option {
	return func(c *config) error {
		c.ttl = ttl
		return span("the TTL", ttl)
	}
}

// WithJitter moves each TTL at random by up to a fraction of itself, either way, so that keys
// written together do not expire together. 0 turns all jitter off.
func WithJitter(fraction float64) Option {
	return func(c *config) error {
		c.jitter = jitter{fraction: fraction}
		return within("the jitter fraction", fraction, 0, 0.99)
	}
}

// WithJitterRange adds a random duration from least to most to each TTL.
func WithJitterRange(least, most time.Duration) Option {
	return func(c *config) error {
		c.jitter = jitter{least: least, most: most}
		return cmp.Or(
			within("the least jitter", least, 0, maxDuration),
			within("the most jitter", most, least, maxDuration))
	}
}

// WithNegativeCaching caches the absence of a row for ttl.
func WithNegativeCaching(ttl time.Duration) Option {
	return func(c *config) error {
		c.negativeTTL = ttl
		return span("the negative TTL", ttl)
	}
}

// WithUndecodableAsMiss deletes and reloads a cached value that cannot be decoded, where the
// default is [ErrUndecodable]. If check is not nil, a value that it rejects counts as one too.
func WithUndecodableAsMiss(check func(value string) error) Option {
	return func(c *config) error {
		c.undecodableIsMiss, c.checkValue = true, check
		return nil
	}
}

// WithNamespace keeps keys apart from those of other environments or caches on the same server.
func WithNamespace(name string) Option {
	return func(c *config) error {
		if name == "" {
			return errors.New("the namespace is empty")
		}
		c.namespace = name
		return nil
	}
}

// WithSchemaVersion keeps keys apart from those of other versions of the values' format. A write
// invalidates its own version's key alone.
func WithSchemaVersion(version int) Option {
	return func(c *config) error {
		c.schema = strconv.Itoa(version)
		return positive("the schema version", version)
	}
}

// WithTenantKeys says whether the context's [Tenant] is part of the key. By default it is in
// [Fenced] alone.
func WithTenantKeys(on bool) Option {
	return func(c *config) error {
		c.byTenant = on
		return nil
	}
}

// WithIdentityKeys says whether the context's [Identity] is part of the key. By default it is in
// [Fenced] alone. A write invalidates its own identity's key alone, so turn this off if identities
// share rows.
func WithIdentityKeys(on bool) Option {
	return func(c *config) error {
		c.byIdentity = on
		return nil
	}
}

// WithKeyValidation fails a call with [ErrInvalidKey] unless its key is 1 to maxBytes bytes of
// printable UTF-8 without spaces.
func WithKeyValidation(maxBytes int) Option {
	unprintable := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	return func(c *config) error {
		c.checkKey = func(key string) error {
			if !utf8.ValidString(key) || strings.ContainsFunc(key, unprintable) {
				return errors.New("it must be printable UTF-8 without spaces")
			}
			return within("its length", len(key), 1, maxBytes)
		}
		return positive("the longest key", maxBytes)
	}
}

// WithKeyCheck is [WithKeyValidation] with a rule of your own.
func WithKeyCheck(check func(key string) error) Option {
	return func(c *config) error {
		if check == nil {
			return errors.New("the key check is nil")
		}
		c.checkKey = check
		return nil
	}
}

// WithLoadTimeout ends a load's context after d, and fails the read with [ErrLoadTimeout]. It must
// be below the lock TTL. Like any context deadline, it follows package time and not Env.Clock.
func WithLoadTimeout(d time.Duration) Option {
	return func(c *config) error {
		c.loadTimeout = d
		return span("the load timeout", d)
	}
}

// WithLockTTL sets how long a lock or lease lasts if its holder never releases it.
func WithLockTTL(ttl time.Duration) Option {
	return func(c *config) error {
		c.lockTTL = ttl
		return span("the lock TTL", ttl)
	}
}

// WithPolling sets how long a reader that lost the lock sleeps between looks, and in all.
// [Fenced] doubles the interval after each look, up to 16 times the first.
func WithPolling(interval, total time.Duration) Option {
	return func(c *config) error {
		c.polling = polling{interval: interval, total: total, doublings: c.polling.doublings}
		return cmp.Or(span("the polling interval", interval), within("the polling total", total, interval, maxDuration))
	}
}
