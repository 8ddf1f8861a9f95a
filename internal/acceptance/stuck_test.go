package acceptance

import (
	"context"
	_ "embed" // to find the marked lines
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

//go:embed stuck_test.go
var stuckSource string

// siteOf returns the file and line of the comment "site: name".
func siteOf(file, source, name string) string {
	marked := func(line string) bool { return strings.HasSuffix(line, "// site: "+name) }
	return fmt.Sprintf("%s:%d", file, 1+slices.IndexFunc(strings.Split(source, "\n"), marked))
}

// onMiss returns a cache that does something once Redis has answered its first command.
func onMiss(do func(context.Context, aside)) strategies.Factory {
	return withGet(func(a aside) getter {
		return func(ctx context.Context, key string) (string, error) {
			a.rdb.Get(ctx, key)
			do(ctx, a)
			return a.Get(ctx, key)
		}
	})
}

func TestStuck(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		says string
		do   func(context.Context, aside)
	}{
		"panic": {"violated: no-panic", func(context.Context, aside) {
			panic("out of stock") // site: panic
		}},
		"goroutine panic": {"violated: no-panic", func(context.Context, aside) {
			go func() {
				panic("out of stock") // site: goroutine panic
			}()
		}},
		"endless recursion": {"stack overflow", func(context.Context, aside) {
			var again func() int
			again = func() int { return again() + 1 } // site: endless recursion
			again()
		}},
		"exit": {"violated: no-panic", func(context.Context, aside) {
			os.Exit(3) // site: exit
		}},
		"exit zero": {"violated: no-panic", func(context.Context, aside) {
			os.Exit(0) // site: exit zero
		}},
		"log.Fatal": {"out of stock", func(context.Context, aside) {
			log.Fatal("out of stock") // site: log.Fatal
		}},
		"t.Fatal": {"t.Fatal", func(context.Context, aside) {
			t.Fatal("out of stock") // site: t.Fatal
		}},
		"channel deadlock": {"violated: no-deadlock", func(context.Context, aside) {
			<-make(chan int) // site: channel deadlock
		}},
		"mutex deadlock": {"violated: no-deadlock", func(context.Context, aside) {
			var mu sync.Mutex
			for {
				mu.Lock() // site: mutex deadlock
			}
		}},
		"spin": {"incomplete: the code spins", func(context.Context, aside) {
			for start := time.Now(); time.Since(start) < time.Second; { //nolint:revive // site: spin
			}
		}},
		"busy retry": {"incomplete: the code retries without ever sleeping", func(_ context.Context, a aside) {
			for a.rdb.Get(context.Background(), "never").Err() != nil { //nolint:revive // site: busy retry
			}
		}},
		"sleepy retry": {"violated: no-deadlock", func(_ context.Context, a aside) {
			for ; a.rdb.Get(context.Background(), "never").Err() != nil; time.Sleep(time.Second) { //nolint:revive // site: sleepy retry
			}
		}},
		"retry past the deadline": {"incomplete: the code spins", func(ctx context.Context, a aside) {
			for <-ctx.Done(); a.rdb.Get(ctx, "never").Err() != nil; { //nolint:revive // site: retry past the deadline
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := schedule.Explore(t, onMiss(c.do), alone, properties.Converges())
			mentions(t, schedule.Report(result), c.says, siteOf("stuck_test.go", stuckSource, name), "reader 1 calls Get k")
		})
	}
}

func TestStuckFactory(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		says string
		do   func()
	}{
		"factory panic": {"the factory panicked: no config", func() {
			panic("no config") // site: factory panic
		}},
		"factory deadlock": {"the factory", func() {
			select {} // site: factory deadlock
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := schedule.Explore(t, func(strategies.Env) strategies.Strategy { c.do(); return nil }, alone, properties.Converges())
			mentions(t, schedule.Report(result), c.says, siteOf("stuck_test.go", stuckSource, name))
		})
	}
}
