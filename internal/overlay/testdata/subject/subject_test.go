//go:build subject_tag

// Package subject makes every choice that the patched runtime has to repeat.
package subject

import (
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachecheck/cachecheck/internal/overlay"
)

// TestStock runs the other tests in two patched processes, and compares what they print.
func TestStock(t *testing.T) {
	var notices atomic.Int32
	var outputs [2]string
	var wg sync.WaitGroup
	for i := range outputs {
		wg.Go(func() {
			executable, release, err := overlay.Build(t.Context(), func(string) { notices.Add(1) })
			if err != nil {
				t.Error(err)
				return
			}
			defer release()
			worker := exec.Command(executable, "-test.run=^TestPatched", "-test.timeout=1m")
			worker.Env = append(os.Environ(), "GOMAXPROCS=1")
			out, err := worker.CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			outputs[i] = string(out)
		})
	}
	wg.Wait()
	if overlay.Patched || notices.Load() != 1 || outputs[0] != outputs[1] || len(outputs[0]) < 100 {
		t.Errorf("%d notices; outputs:\n%s\n%s", notices.Load(), outputs[0], outputs[1])
	}
}

var (
	globalMap  = fill(map[string]bool{})
	globalSeed = maphash.MakeSeed()
	firstRun   sync.Once
)

func fill(m map[string]bool) map[string]bool {
	for i := range 30 {
		m[strconv.Itoa(i)] = true
	}
	return m
}

type note func(...any)

var choices = map[string]func(note){
	"rand":    func(note note) { note(rand.Uint64(), rand.IntN(100)) },
	"maphash": func(note note) { note(maphash.String(maphash.MakeSeed(), ""), maphash.String(globalSeed, "a")) },
	"map": func(note note) {
		onStack := map[int]bool{}
		var shared sync.Map
		for i := range 30 {
			onStack[i] = true
			shared.Store(i, true)
		}
		for k := range onStack {
			note(k)
		}
		for k := range globalMap {
			note(k)
		}
		for k := range shared.Range {
			note(k)
		}
	},
	"select": func(note note) {
		ready := make(chan bool)
		close(ready)
		for range 20 {
			select {
			case <-ready:
				note("a")
			case <-ready:
				note("b")
			}
		}
	},
	"timers": func(note note) {
		together(func(i int) { time.Sleep(time.Second); note(i) })
	},
	"locks": func(note note) {
		var mu sync.Mutex
		var rw sync.RWMutex
		var once sync.Once
		together(func(i int) {
			once.Do(func() { time.Sleep(time.Second) })
			for _, lock := range []sync.Locker{&mu, &mu, &rw, rw.RLocker(), &rw} {
				lock.Lock()
				time.Sleep(time.Second)
				note(i)
				lock.Unlock()
			}
		})
	},
	"yield": func(note note) {
		together(func(i int) {
			for range 5 {
				runtime.Gosched()
				note(i)
			}
		})
	},
}

func together(f func(int)) {
	var wg sync.WaitGroup
	for i := range 5 {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

func run(t *testing.T, draws, order uint64, choose func(note)) (log string, drew bool) {
	synctest.Test(t, func(*testing.T) {
		overlay.Reseed(draws, order)
		firstRun.Do(func() { // as lazily initialised packages do
			fill(map[string]bool{})
			select {
			case <-time.After(1):
			case <-time.After(1):
			}
		})
		choose(func(values ...any) { log += fmt.Sprint(values, " ") })
		drew = overlay.Drew()
	})
	return log, drew
}

func TestPatchedRepeats(t *testing.T) {
	for _, name := range []string{"rand", "maphash", "map", "select", "timers", "locks", "yield"} {
		firstRun = sync.Once{}
		want, drew := run(t, 1, 1, choices[name])
		fmt.Println(name, want)
		if drew != (name == "rand") {
			t.Errorf("%s: Drew is %v", name, drew)
		}
		for range 50 {
			if got, _ := run(t, 1, 1, choices[name]); got != want {
				t.Fatalf("%s: got %s", name, got)
			}
		}
		var byDraws, byOrder bool
		for seed := range uint64(10) {
			drawn, _ := run(t, seed, 1, choices[name])
			ordered, _ := run(t, 1, seed, choices[name])
			byDraws, byOrder = byDraws || drawn != want, byOrder || ordered != want
		}
		if byDraws != (name == "rand") || byOrder != (name != "rand" && name != "yield") {
			t.Errorf("%s: varies with draws: %v, with order: %v", name, byDraws, byOrder)
		}
	}
}

func TestPatchedKeepsOrderUntilItSpins(t *testing.T) {
	var watchdogRan atomic.Bool
	time.AfterFunc(20*time.Millisecond, func() { watchdogRan.Store(true) })
	log, _ := run(t, 1, 1, func(note note) {
		go note("second")
		for range 100_000_000 { // several of the stock runtime's time slices
			watchdogRan.Load()
		}
		note("first")
		for !watchdogRan.Load() {
		}
		synctest.Wait()
	})
	if log != "[first] [second] " {
		t.Errorf("got %q", log)
	}
}
