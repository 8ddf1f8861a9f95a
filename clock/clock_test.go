package clock_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachecheck/cachecheck/clock"
)

func TestSleepEndsOnTimeOrWithItsContext(t *testing.T) {
	manual := clock.NewManual(time.Unix(0, 0))
	for name, c := range map[string]struct {
		clock.Clock
		pass func(time.Duration)
	}{
		"wall":   {clock.Wall(), time.Sleep},
		"skewed": {clock.Skewed(clock.Wall(), time.Hour), time.Sleep},
		"manual": {manual, manual.Advance},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				start := c.Now()
				woken := make(chan error, 2)
				for _, d := range []time.Duration{time.Second, time.Minute} {
					go func() { woken <- c.Sleep(ctx, d) }()
				}
				for awake, step := range []time.Duration{time.Second - 1, 1} {
					synctest.Wait()
					c.pass(step)
					synctest.Wait()
					if len(woken) != awake {
						t.Fatalf("%d sleepers woke after %v", len(woken), c.Now().Sub(start))
					}
				}
				if err := errors.Join(<-woken, c.Sleep(ctx, 0), c.Sleep(ctx, -1)); err != nil {
					t.Errorf("a finished sleep returned %v", err)
				}
				cancel()
				for _, err := range []error{<-woken, c.Sleep(ctx, 0), c.Sleep(ctx, time.Hour)} {
					if !errors.Is(err, context.Canceled) {
						t.Errorf("a cancelled sleep returned %v", err)
					}
				}
				if passed := c.Now().Sub(start); passed != time.Second {
					t.Errorf("%v passed", passed)
				}
			})
		})
	}
	if n := manual.Sleepers(); n != 0 {
		t.Errorf("%d sleepers remain", n)
	}
}

func TestManualRefusesToGoBack(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	clock.NewManual(time.Time{}).Advance(-1)
}
