package clock_test

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/cachecheck/cachecheck/clock"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func ExampleManual() {
	c := clock.NewManual(noon)
	woken := make(chan error)
	go func() { woken <- c.Sleep(context.Background(), time.Hour) }()
	for c.Sleepers() == 0 {
		runtime.Gosched()
	}

	c.Advance(time.Hour)
	fmt.Println(<-woken, c.Now().Format(time.TimeOnly))
	// Output: <nil> 13:00:00
}

func ExampleSkewed() {
	behind := clock.Skewed(clock.NewManual(noon), -2*time.Second)
	fmt.Println(behind.Now().Format(time.TimeOnly))
	// Output: 11:59:58
}
