package worker

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/overlay"
)

// The watchdog counts its own rounds rather than the clock, so a starved machine does not trip it.
const (
	round         = 25 * time.Millisecond
	roundsBlocked = 40
	roundsRunning = 80
	// patchedSlice is about how long the patched runtime lets spinning code keep the watchdog waiting.
	patchedSlice = 800 * time.Millisecond
)

// watchdog reports a step that does not end.
type watchdog struct {
	busy, stopped atomic.Bool
}

func startWatchdog(host *instance.Host, report func(*instance.Failure)) *watchdog {
	dog := new(watchdog)
	go func() {
		last, rounds := int64(-1), 0
		for !dog.stopped.Load() {
			began := time.Now()
			time.Sleep(round)
			if steps := host.Steps.Load(); steps != last || !dog.busy.Load() {
				last, rounds = steps, 0
				continue
			}
			if overlay.Patched && time.Since(began) > patchedSlice {
				rounds += int(patchedSlice / round)
			}
			// Reading every stack is slow, so look at rounds 1, 2, 4 and so on, and at the limits.
			if rounds++; rounds&(rounds-1) == 0 || rounds == roundsBlocked || rounds >= roundsRunning {
				if failure := diagnose(instance.Stacks(), rounds); failure != nil {
					if host.TearingDown.Load() && failure.Kind == instance.Spinning {
						failure.Kind = instance.Diverged // a process per history needs no teardown
					}
					report(failure)
				}
			}
		}
	}()
	return dog
}

func (dog *watchdog) stop() { dog.stopped.Store(true) }

// diagnose says why a step has lasted this many rounds, or nil if it may yet end.
func diagnose(stacks []string, rounds int) *instance.Failure {
	var running, locking, blocked string
	for _, stack := range stacks {
		header, _, _ := strings.Cut(stack, "\n")
		switch {
		case strings.Contains(header, "(durable)"), strings.Contains(stack, "instance.(*Host).begin") && instance.SiteInStack(stack) == "":
		case strings.Contains(header, "[runn"):
			running = stack
		case strings.Contains(header, "Mutex."):
			locking = stack
		default:
			blocked = stack
		}
	}
	failure := func(kind instance.FailureKind, text, stack string) *instance.Failure {
		return &instance.Failure{Kind: kind, Text: text, Site: instance.SiteInStack(stack)}
	}
	switch {
	case running == "" && blocked == "" && locking != "":
		return failure(instance.BlockedMutex, "the code waits for a mutex that is held across a step", locking)
	case running == "" && blocked != "" && rounds >= roundsBlocked:
		return failure(instance.Spinning, "the code waits for a socket, a file, or a goroutine that its factory did not start", blocked)
	case rounds >= roundsRunning:
		return failure(instance.Spinning, "the code spins without ever waiting", running)
	}
	return nil
}
