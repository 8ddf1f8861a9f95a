package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/overlay"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/internal/world"
)

// run is one schedule of the real code, with nothing assumed and everything written down.
type run struct {
	world *world.World
	state *world.State
	moves []model.Move
}

// newRun takes its settings from a trace, which needs no steps.
func newRun(scenario *model.Scenario, like *model.Trace, runner instance.Runner) *run {
	trie := behaviour.New(behaviour.Config{
		Runner: runner, Deadline: scenario.CallDeadline, Sessions: min(2*scenario.Instances, liveSessions),
		Modes: world.Modes(scenario, like.ScriptCache),
	})
	r := &run{world: world.New(scenario, trie, world.Reductions{BySeat: like.BySeat})}
	r.world.Record()
	r.state = r.world.Initial()
	return r
}

// make reports whether the move was possible.
func (r *run) make(move model.Move) bool {
	if r.state.Halt != nil {
		return false
	}
	if r.moves = r.world.Moves(r.state, r.moves[:0]); !slices.Contains(r.moves, move) {
		return false
	}
	r.world.Apply(r.state, move)
	return true
}

func (r *run) trace(subject Subject, patched bool) *model.Trace {
	t := r.world.Trace(r.state)
	t.Strategy, t.Test, t.Patched = subject.Strategy, subject.Test, patched
	return t
}

// ReplayOptions say where a replay runs.
type ReplayOptions struct {
	// Properties are checked along the way. The trace's own must be among them to reproduce.
	Properties []model.Property
	// Server, if set, is kept in step, and must agree with the trace.
	Server model.Server
	// InProcess compares commands by name alone, and then runs the code in this process too, where a
	// debugger can stop it, unless it would kill or hang the process.
	InProcess bool
	Notify    func(string)
}

// inProcess guards math/rand's one generator.
var inProcess sync.Mutex

// Replay runs the subject's real code along a trace.
func Replay(ctx context.Context, subject Subject, trace *model.Trace, options ReplayOptions) (model.Replayed, error) {
	scenario, err := model.Complete(trace.Scenario)
	if err != nil {
		return model.Replayed{}, err
	}
	scenario.Properties = options.Properties
	launch := subject.Launch
	if trace.Patched {
		var release func()
		if launch.Executable, release, err = overlay.Build(ctx, Options{Notify: options.Notify}.notify); err != nil {
			return model.Replayed{}, err
		}
		defer release()
	}
	pool := worker.NewPool(ctx, launch, subject.Strategy == "")
	defer pool.Close()
	along := func(runner instance.Runner, server model.Server) (model.Replayed, error) {
		if options.InProcess {
			return follow(newRun(&scenario, trace, eachItsOwn{runner}), subject, trace, server, sameNames)
		}
		return follow(newRun(&scenario, trace, runner), subject, trace, server, sameWords)
	}
	replayed, err := along(pool, options.Server)
	if err != nil || !options.InProcess {
		return replayed, err
	}

	// Here instances share their package-level state, also with earlier replays, and crypto/rand is
	// not seeded. So this run decides nothing, and a worker tries it first.
	rehearsal := worker.NewPool(ctx, subject.Launch, false)
	defer rehearsal.Close()
	for range 2 {
		if _, err := along(rehearsal, nil); err != nil || rehearsal.Lost {
			return replayed, err
		}
	}
	inProcess.Lock()
	defer inProcess.Unlock()
	defer os.Setenv("GODEBUG", os.Getenv("GODEBUG"))
	if err := os.Setenv("GODEBUG", worker.SeedableDebug()); err != nil {
		return replayed, err
	}
	host := &instance.Host{Factory: subject.Factory}
	defer host.Close()
	_, err = along(host, nil)
	return replayed, err
}

// eachItsOwn keeps instances from sharing recorded behaviour, so that each step runs once, when it
// is due. It says that the factory drew from its instance's seed.
type eachItsOwn struct{ instance.Runner }

func (r eachItsOwn) Run(req *instance.Request) (*instance.Output, error) {
	out, err := r.Runner.Run(req)
	if err == nil && req.Inputs[len(req.Inputs)-1].Kind == instance.Boot {
		out.Drew = true
	}
	return out, err
}

func follow(r *run, subject Subject, trace *model.Trace, server model.Server, differ func(got, want *model.Step) string) (model.Replayed, error) {
	defer r.world.Close()
	var departure string
	for i := range trace.Steps {
		want := &trace.Steps[i]
		if i == len(r.world.Steps()) && (want.Setup || !r.make(want.Move)) {
			departure = fmt.Sprintf("at %v, the code does not offer the next step, %s", want.At, describe(want))
			break
		}
		got := &r.world.Steps()[i]
		if departure = differ(got, want); departure != "" {
			break
		}
		var err error
		if departure, err = mirror(server, got); err != nil {
			return model.Replayed{}, err
		} else if departure != "" {
			return model.Replayed{Departure: departure, Trace: r.trace(subject, trace.Patched)}, nil
		}
	}
	replayed := model.Replayed{Departure: departure, Trace: r.trace(subject, trace.Patched)}
	switch halt := r.state.Halt; {
	case halt == nil:
	case halt.Err != nil:
		if _, ofTheCode := errors.AsType[*instance.Failure](halt.Err); !ofTheCode {
			return replayed, halt.Err
		}
		replayed.Departure = halt.Err.Error()
	case replayed.Trace.Property == trace.Property && halt.Violation != nil && departure == "":
		replayed.Reproduced = true
	case departure == "" || len(r.world.Steps()) < len(trace.Steps):
		replayed.Departure = "the schedule ends otherwise: " + string(replayed.Trace.Message)
	}
	return replayed, nil
}

// mirror applies a step to the server, if there is one, and returns where they differ.
func mirror(server model.Server, step *model.Step) (string, error) {
	if server == nil {
		return "", nil
	}
	err := server.Apply(*step)
	if difference, ok := errors.AsType[*model.Difference](err); ok {
		return difference.What, nil
	}
	return "", err
}

func sameNames(got, want *model.Step) string {
	sameName := func(a, b []model.Text) bool { return len(a) == len(b) && a[0] == b[0] }
	if got.Move != want.Move || !slices.Equal(got.Words, want.Words) || !slices.EqualFunc(got.Commands, want.Commands, sameName) {
		return differentSteps(got, want)
	}
	return ""
}

func sameWords(got, want *model.Step) string {
	switch {
	case sameNames(got, want) != "" || !slices.EqualFunc(got.Commands, want.Commands, slices.Equal):
		return differentSteps(got, want)
	case got.At != want.At:
		return fmt.Sprintf("time moves to %v, but to %v in the trace", got.At, want.At)
	case got.Reply != want.Reply || got.Outcome != want.Outcome:
		return fmt.Sprintf("at %v, %s gets %.200q, but %.200q in the trace", got.At, describe(got), got.Reply+got.Outcome, want.Reply+want.Outcome)
	}
	return ""
}

func differentSteps(got, want *model.Step) string {
	return fmt.Sprintf("at %v, the code makes the step %s, but the trace has %s", want.At, describe(got), describe(want))
}

func describe(step *model.Step) string {
	words := []string{step.Kind.String()}
	for _, word := range slices.Concat(step.Words, slices.Concat(step.Commands...)) {
		words = append(words, fmt.Sprintf("%.40s", word))
	}
	text := fmt.Sprintf("%.200q", strings.Join(words, " "))
	if step.Caller != "" {
		text += fmt.Sprintf(" (%+.40q)", step.Caller)
	}
	return text
}
