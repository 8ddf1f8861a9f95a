// Package worker runs instances in a child process: the same binary, run again. There the code
// has one thread and its own seeds, and whatever it does cannot take the caller down.
package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"net"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/memory"
	"github.com/cachecheck/cachecheck/strategies"
)

const (
	// jobVariable holds what a worker is to serve, in its environment.
	jobVariable = "CACHECHECK_WORKER"
	// The pipes to the parent.
	requestsFile, outputsFile = 3, 4
	// maxStack ends a runaway recursion early.
	maxStack = 8 << 20
	// The collector runs only between steps, since it reorders goroutines: once the heap has doubled
	// and grown by minGarbage, which is looked at every few requests.
	minGarbage, lookEvery = 4 << 20, 8
	// maxLeaks is the number of stuck sessions after which a worker makes way for a fresh one.
	maxLeaks = 2000
)

// Job returns what this process was started to serve, or "" if it is no worker.
func Job() string { return job }

var job = takeJob()

// takeJob keeps the job and its pipes from the processes that the test may start.
func takeJob() string {
	job := os.Getenv(jobVariable)
	if job != "" {
		_ = os.Unsetenv(jobVariable)
		syscall.CloseOnExec(requestsFile)
		syscall.CloseOnExec(outputsFile)
	}
	return job
}

var listen = sync.OnceValues(func() (requests *gob.Decoder, briefing []byte) {
	requests = gob.NewDecoder(bufio.NewReader(quick(os.NewFile(requestsFile, "requests"))))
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
func Serve(factory strategies.Factory) { ServeTest(factory, nil) }

// ServeTest is [Serve] for a factory that may capture the testing.T at the given address.
func ServeTest(factory strategies.Factory, test unsafe.Pointer) {
	scanner := memory.NewScanner()
	scanner.Skip(test)
	atFirst := scanner.ScanFunc(reflect.ValueOf(factory))
	places := scanner.Places()

	signal.Ignore(os.Interrupt) // the parent decides when to stop
	redis.SetLogger(silence{})
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)
	debug.SetMaxStack(maxStack)

	requests, _ := listen()
	outputs := gob.NewEncoder(quick(os.NewFile(outputsFile, "outputs")))
	var sending sync.Mutex
	send := func(out *instance.Output) {
		sending.Lock()
		defer sending.Unlock()
		if outputs.Encode(out) != nil || out.Ended {
			os.Exit(1)
		}
	}
	end := func(f *instance.Failure) { send(&instance.Output{Failure: f, Ended: true}) }
	host := &instance.Host{Factory: factory, OwnsProcess: true, Test: test}
	dog := startWatchdog(host, end)
	defer dog.stop()
	defer forbidNetwork(end)()

	send(&instance.Output{Code: scanner.Code(), Shared: atFirst.Opaque != ""})
	for n := 1; ; n++ {
		var req instance.Request
		if requests.Decode(&req) != nil {
			return
		}
		runtime.Gosched() // for a new time slice, whose end would reorder the code's goroutines
		dog.busy.Store(true)
		out, err := host.Run(&req)
		dog.busy.Store(false)
		if err != nil {
			out = &instance.Output{Failure: &instance.Failure{Kind: instance.Unsupported, Text: err.Error()}}
		}
		out.Ended = host.Leaks > maxLeaks
		out.Shared = atFirst.Opaque != "" || scanner.Scan(reflect.ValueOf(factory)) != atFirst || scanner.Places() != places
		send(out)
		if n%lookEvery == 0 {
			collectIfDue()
		}
	}
}

func collectIfDue() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() > 2*heap[1].Value.Uint64()+minGarbage {
		runtime.GC()
	}
}

// forbidNetwork ends the worker if the code looks up a name or opens a socket, as a client that
// lacks Env.Dialer would: it must reach no real server, nor pass by never reaching the model.
func forbidNetwork(end func(*instance.Failure)) (allowLookups func()) {
	forbidSockets()
	resolver := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		end(&instance.Failure{Kind: instance.Unsupported, Text: usesNetwork, Site: instance.SiteInStack(strings.Join(instance.Stacks(), "\n"))})
		return nil, net.ErrClosed
	}}
	return func() { net.DefaultResolver = resolver }
}
