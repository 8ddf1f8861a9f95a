package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/instance"
)

// Launch says how to start a worker.
type Launch struct {
	Executable string
	Args, Env  []string
	Job        string
	// Briefing is sent to the worker, for [Briefing] to return there.
	Briefing []byte
}

// A worker starts as this process did, whatever tests have changed since.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
)

// A worker gets arrivalLimit to run its test up to the check, and exitGrace for the test's clean-up.
const arrivalLimit, exitGrace = 5 * time.Minute, 2 * time.Second

type process struct {
	cmd      *exec.Cmd
	pipes    [2]*os.File // requests and outputs
	requests *gob.Encoder
	outputs  *gob.Decoder
	printed  tail
	launch   Launch
	// outlive keeps the process from ending with its context, and reports whether it was in time.
	outlive  func() bool
	greeting *instance.Output
	exited   bool // the code called os.Exit
}

func start(ctx context.Context, launch Launch) (*process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	requestsIn, requestsOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer requestsIn.Close()
	outputsIn, outputsOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requestsOut.Close())
	}
	defer outputsOut.Close()
	p := &process{
		cmd:      exec.Command(launch.Executable, launch.Args...),
		pipes:    [2]*os.File{requestsOut, outputsIn},
		launch:   launch,
		requests: gob.NewEncoder(quick(requestsOut)),
		outputs:  gob.NewDecoder(bufio.NewReader(quick(outputsIn))),
	}
	p.cmd.Dir = startDir
	p.cmd.Env = append(slices.Concat(startEnv, launch.Env), jobVariable+"="+launch.Job, "GOMAXPROCS=1",
		"GODEBUG="+SeedableDebug(), "GOTRACEBACK=single", "GORACE=atexit_sleep_ms=0")
	p.cmd.ExtraFiles = []*os.File{requestsIn, outputsOut}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.printed, &p.printed, exitGrace
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the worker process: %w", err), requestsOut.Close(), outputsIn.Close())
	}
	return p.endWith(ctx), nil
}

func (p *process) endWith(ctx context.Context) *process {
	p.outlive = context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
	return p
}

// SeedableDebug returns this process's GODEBUG, changed so that math/rand.Seed has its effect.
func SeedableDebug() string { return strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ",") }

// greet waits for the worker to reach its check, and returns what it says of the factory.
func (p *process) greet() (*instance.Output, error) {
	if p.greeting != nil {
		return p.greeting, nil
	}
	giveUp := time.AfterFunc(arrivalLimit, func() { _ = p.cmd.Process.Kill() })
	defer giveUp.Stop()
	greeting := new(instance.Output)
	if p.requests.Encode(p.launch.Briefing) != nil || p.outputs.Decode(greeting) != nil {
		p.stop()
		return nil, fmt.Errorf("the worker process runs the test again up to this check, but never reached it; "+
			"make the test take the same path every time (%v):\n%s", p.cmd.ProcessState, p.printed.last(2000))
	}
	p.greeting = greeting
	return greeting, nil
}

func (p *process) run(req *instance.Request) (*instance.Output, error) {
	if _, err := p.greet(); err != nil {
		return nil, err
	}
	out := new(instance.Output)
	if p.requests.Encode(req) != nil || p.outputs.Decode(out) != nil {
		p.stop()
		out = &instance.Output{Ended: true}
		out.Failure, p.exited = causeOfDeath(p.printed.last(tailSize), p.cmd.ProcessState)
	}
	return out, nil
}

// stop hangs up and waits for the process to end.
func (p *process) stop() {
	if p.cmd.ProcessState != nil {
		return
	}
	_ = p.pipes[0].Close()
	kill := time.AfterFunc(exitGrace, func() { _ = p.cmd.Process.Kill() })
	_ = p.cmd.Wait() // ProcessState has all that we need
	kill.Stop()
	p.outlive()
	_ = p.pipes[1].Close()
}

const tailSize = 256 << 10

// tail keeps the end of what a worker prints. Read it only once the process has ended.
type tail struct{ data []byte }

func (t *tail) Write(b []byte) (int, error) {
	if t.data = append(t.data, b...); len(t.data) > 2*tailSize {
		t.data = slices.Delete(t.data, 0, len(t.data)-tailSize)
	}
	return len(b), nil
}

func (t *tail) last(n int) string { return string(t.data[max(0, len(t.data)-n):]) }
