package main

import (
	"fmt"
	"slices"
	"time"
)

// samples are the times that calls took.
type samples []time.Duration

func (s *samples) add(call func() error) error {
	began := time.Now()
	err := call()
	*s = append(*s, time.Since(began))
	return err
}

func (s samples) percentile(p int) time.Duration {
	slices.Sort(s)
	return s[len(s)*p/100]
}

func (s samples) mean() time.Duration {
	var total time.Duration
	for _, took := range s {
		total += took
	}
	return total / time.Duration(len(s))
}

func micros(d time.Duration) string { return fmt.Sprintf("%.1f", float64(d)/float64(time.Microsecond)) }

func (b published) hitAndMiss() error {
	const misses, hitsPerMiss = 20, 250
	b.table("Hit against miss, one caller", "Strategy", "Hit p50 µs", "Hit p99 µs", "Miss p50 ms", "Miss / hit")
	for _, name := range []string{"naive", "single-flight", "redis-lock", "fenced"} {
		cache, err := b.instance(name, &source{})
		if err != nil {
			return err
		}
		var hit, miss samples
		for i := range misses {
			key := fmt.Sprint(name, "-", i)
			get := func() error { _, err := cache.Get(b.ctx, key); return err }
			err := miss.add(get)
			for j := 0; j < hitsPerMiss && err == nil; j++ {
				err = hit.add(get)
			}
			if err != nil {
				return err
			}
		}
		b.row(code(name), micros(hit.percentile(50)), micros(hit.percentile(99)),
			fmt.Sprintf("%.1f", miss.percentile(50).Seconds()*1000), int(miss.percentile(50)/hit.percentile(50)))
	}
	return nil
}

// hitOverhead alternates the two calls, and which goes first, so that both meet the same noise.
func (b published) hitOverhead() error {
	const name, pairs = "fenced", 50_000
	s := &source{}
	cache, err := b.warm(name, s)
	if err != nil {
		return err
	}
	calls := [2]func() error{
		func() error { return b.redis.Get(b.ctx, name).Err() },
		func() error { _, err := cache.Get(b.ctx, name); return err },
	}
	var took [2]samples
	for i := range 2 * pairs {
		which := (i + i/2) % 2
		if err := took[which].add(calls[which]); err != nil {
			return err
		}
	}
	if loads := s.loads.Load(); loads != 1 {
		return fmt.Errorf("%d of the hits were misses", loads-1)
	}
	bare, fenced := took[0], took[1]
	b.table("A `fenced` hit against a bare `GET`", "Of 50,000 each", "go-redis `GET` µs", "`fenced` µs", "Ratio (target: at most 1.1)")
	compare := func(measure string, bare, fenced time.Duration) {
		b.row(measure, micros(bare), micros(fenced), fmt.Sprintf("%.3f", float64(fenced)/float64(bare)))
	}
	compare("Median", bare.percentile(50), fenced.percentile(50))
	compare("Mean", bare.mean(), fenced.mean())
	return nil
}
