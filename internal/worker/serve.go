// Package worker runs instances in a child process: the same binary, run again. There the code
// has one thread and its own seeds, and whatever it does cannot take the caller down.
package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/strategies"
)

const (
	// jobVariable holds what a worker is to serve, in its environment.
	jobVariable = "CACHECHECK_WORKER"
	// collectEvery is the number of requests between collections. The collector runs only between
	// steps, since it reorders goroutines.
	collectEvery = 400
	// maxLeaks is the number of stuck sessions after which a worker makes way for a fresh one.
	maxLeaks = 2000
)

// Job returns what this process was started to serve, or "" if it is no worker.
func Job() string { return job }

var job = os.Getenv(jobVariable)

var listen = sync.OnceValues(func() (requests *gob.Decoder, briefing []byte) {
	requests = gob.NewDecoder(bufio.NewReader(os.NewFile(3, "requests")))
	if requests.Decode(&briefing) != nil {
		os.Exit(1)
	}
	return requests, briefing
})

// Briefing returns, in a worker, what its parent put in [Launch].
func Briefing() []byte {
	_, briefing := listen()
	return briefing
}

type silence struct{}

func (silence) Printf(context.Context, string, ...any) {}

// Serve runs the factory's instances for the parent process, until that hangs up.
func Serve(factory strategies.Factory) {
	signal.Ignore(os.Interrupt) // the parent decides when to stop
	redis.SetLogger(silence{})
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)

	requests, _ := listen()
	outputs := gob.NewEncoder(os.NewFile(4, "outputs"))
	var sending sync.Mutex
	send := func(out *instance.Output) {
		sending.Lock()
		defer sending.Unlock()
		if outputs.Encode(out) != nil || out.Ended {
			os.Exit(1)
		}
	}
	host := &instance.Host{Factory: factory, OwnsProcess: true}
	dog := startWatchdog(host, func(f *instance.Failure) { send(&instance.Output{Failure: f, Ended: true}) })
	defer dog.stop()

	send(&instance.Output{Ready: true})
	for n := 1; ; n++ {
		var req instance.Request
		if requests.Decode(&req) != nil {
			return
		}
		dog.busy.Store(true)
		out, err := host.Run(&req)
		dog.busy.Store(false)
		if err != nil {
			out = &instance.Output{Failure: &instance.Failure{Kind: instance.Unsupported, Text: err.Error()}}
		}
		out.Ended = host.Leaks > maxLeaks
		send(out)
		if n%collectEvery == 0 {
			runtime.GC()
		}
	}
}
