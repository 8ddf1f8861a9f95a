package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/worker"
)

// histories is an [instance.Runner] that keeps all that it has run. Histories that share a process
// may leave state for each other, which only running each one alone can rule out.
type histories struct {
	instance.Runner
	steps    []*pastStep
	known    map[stepKey]*pastStep
	sessions map[int]*pastStep // the last step of each
}

type stepKey struct {
	previous *pastStep
	input    instance.Input
}

type pastStep struct {
	stepKey
	// request has the settings of a run that ended here. It is nil once another has gone further.
	request *instance.Request
}

func keepHistories(runner instance.Runner) *histories {
	return &histories{Runner: runner, known: map[stepKey]*pastStep{}, sessions: map[int]*pastStep{}}
}

func (h *histories) Run(req *instance.Request) (*instance.Output, error) {
	out, err := h.Runner.Run(req)
	if err != nil || out.Failure != nil {
		return out, err
	}
	var last *pastStep
	if req.Inputs[0].Kind != instance.Boot {
		last = h.sessions[req.Session]
	}
	for _, in := range req.Inputs {
		if !in.Known {
			in.Known, in.Digest, in.Drew = true, out.Digest, out.Drew
		}
		key := stepKey{last, in}
		step := h.known[key]
		if step == nil {
			if last != nil {
				last.request = nil
			}
			step = &pastStep{key, new(*req)}
			step.request.Inputs, step.request.Seeds = nil, slices.Clone(req.Seeds)
			h.known[key], h.steps = step, append(h.steps, step)
		}
		last = step
	}
	h.sessions[req.Session] = last
	return out, nil
}

// repeatAlone runs histories again, each in a process of its own, and reports any difference. It
// takes all that no other extends, or an even spread of them if they are more than limit.
func (h *histories) repeatAlone(ctx context.Context, launch worker.Launch, limit int) error {
	ends := slices.DeleteFunc(slices.Clone(h.steps), func(s *pastStep) bool { return s.request == nil })
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(ends) && running.Err() == nil; i += 1 + len(ends)/limit {
		group.Go(func() error { return ends[i].repeat(running, launch) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func (s *pastStep) repeat(ctx context.Context, launch worker.Launch) error {
	req := *s.request
	for ; s != nil; s = s.previous {
		req.Inputs = append(req.Inputs, s.input)
	}
	slices.Reverse(req.Inputs)
	pool := worker.NewPool(ctx, launch, true)
	defer pool.Close()
	out, err := pool.Run(&req)
	if err != nil || out.Failure == nil {
		return err
	}
	return &instance.Failure{Kind: instance.Diverged, Text: out.Failure.Text, Site: out.Failure.Site}
}
