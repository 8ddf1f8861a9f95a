package worker

import (
	"cmp"
	"context"
	"sync"

	"github.com/cachecheck/cachecheck/internal/globals"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// Pool is the [instance.Runner] that runs instances in worker processes.
type Pool struct {
	// Lost says that a worker has ended before its time, and Exited that the code called os.Exit.
	Lost, Exited bool

	ctx      context.Context
	launch   Launch
	isolated bool
	// processes are by session if isolated; otherwise there is one, at 0.
	processes map[int]*process
	stopping  sync.WaitGroup
}

// NewPool returns a pool whose workers are killed when ctx ends. An isolated pool gives each
// history a fresh process, so that none sees the package-level state of another.
func NewPool(ctx context.Context, launch Launch, isolated bool) *Pool {
	return &Pool{ctx: ctx, launch: launch, isolated: isolated, processes: map[int]*process{}}
}

// Factory returns the functions that the factory is made of, and whether it captures variables
// that hide more.
func (pool *Pool) Factory() (code []globals.Root, hidden bool, err error) {
	p, err := pool.process(0)
	if err != nil {
		return nil, false, cmp.Or(context.Cause(pool.ctx), err)
	}
	greeting, err := p.greet()
	if err != nil {
		return nil, false, cmp.Or(context.Cause(pool.ctx), err)
	}
	return greeting.Code, greeting.Shared, nil
}

// Run implements [instance.Runner].
func (pool *Pool) Run(req *instance.Request) (*instance.Output, error) {
	id := 0
	if pool.isolated {
		if id = req.Session; req.Inputs[0].Kind == instance.Boot {
			pool.retire(id)
		}
	}
	p, err := pool.process(id)
	if err != nil {
		return nil, cmp.Or(context.Cause(pool.ctx), err)
	}
	out, err := p.run(req)
	if err != nil || out.Ended {
		pool.Lost, pool.Exited = true, pool.Exited || p.exited
		pool.retire(id)
	}
	if pool.ctx.Err() != nil {
		return nil, context.Cause(pool.ctx)
	}
	return out, err
}

func (pool *Pool) process(id int) (p *process, err error) {
	if p = pool.processes[id]; p == nil {
		if p, err = start(pool.ctx, pool.launch); err == nil {
			pool.processes[id] = p
		}
	}
	return p, err
}

func (pool *Pool) retire(id int) {
	if p := pool.processes[id]; p != nil {
		delete(pool.processes, id)
		pool.stopping.Go(p.stop)
	}
}

// Close ends every worker, and waits for it.
func (pool *Pool) Close() {
	for id := range pool.processes {
		pool.retire(id)
	}
	pool.stopping.Wait()
}
