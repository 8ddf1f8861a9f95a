package search

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
)

// plan is what rapid draws of a schedule. The world decides which moves exist, so the plan says
// how to choose among them.
type plan struct {
	faults  int    // how many strike
	changes int    // how many times PCT lowers a priority
	entropy uint64 // for the choices themselves
}

// plansPerDraw spreads the cost of starting rapid.
const plansPerDraw = 256

func plans(faults int) *rapid.Generator[[]plan] {
	faultCount, changeCount, entropy := rapid.IntRange(0, faults), rapid.IntRange(0, maxChanges-1), rapid.Uint64()
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) plan {
		// rapid favours small numbers, and most faults is the more telling case.
		return plan{faults - faultCount.Draw(t, "spared"), 1 + changeCount.Draw(t, "changes"), entropy.Draw(t, "entropy")}
	}), plansPerDraw, plansPerDraw)
}

// sampler chooses among the moves that are not faults.
type sampler interface {
	// begin prepares for a schedule of about so many choices.
	begin(p plan, length int)
	choose(moves []model.Move, step int) model.Move
}

// Random samples schedules, and returns the first that halts; or nil.
func Random(w *world.World, meter *Meter) (*Schedule, error) {
	source := rand.NewPCG(0, 0)
	walk := walker{world: w, initial: w.Initial(), rand: rand.New(source), length: 4 * w.Scenario.Callers()}
	if walk.sampler = (uniform{walk.rand}); w.Scenario.Search.Sampler == model.PCT {
		walk.sampler = &pct{rand: walk.rand}
	}
	generator := plans(w.MaxFaults)
	for {
		for _, p := range generator.Example(int(digest.New(w.Scenario.Seed).Word(uint64(meter.Count)).A >> 1)) {
			if meter.Count == int64(w.Scenario.Search.Runs) {
				return nil, nil
			}
			meter.Count++
			source.Seed(p.entropy, digest.New(w.Scenario.Seed).Word(uint64(meter.Count)).A)
			if walk.run(p); walk.state.Halt != nil {
				return &Schedule{walk.path, &walk.state}, walk.state.Halt.Err
			}
			if walk.work > 4096 {
				walk.work = 0
				if err := meter.check(0); err != nil {
					return nil, err
				}
			}
		}
	}
}

type walker struct {
	world   *world.World
	initial *world.State
	rand    *rand.Rand
	sampler sampler
	length  int // the choices made among the calls, as a running average
	work    int

	state                 world.State
	path, moves, ordinary []model.Move
	faults                []model.Move
	faultSteps            []int
}

func (k *walker) run(p plan) {
	k.state.CopyFrom(k.initial)
	k.sampler.begin(p, k.length)
	// Faults wait for a drawn step. Left among the other moves, they would all strike at the start.
	k.faultSteps = k.faultSteps[:0]
	for range p.faults {
		k.faultSteps = append(k.faultSteps, k.rand.IntN(k.length))
	}
	slices.Sort(k.faultSteps)
	step, calling := 0, true
	for k.path = k.path[:0]; k.state.Halt == nil; {
		var reduced bool
		if k.moves, reduced = k.world.Reduce(&k.state, k.moves[:0]); !reduced {
			k.moves = k.world.Moves(&k.state, k.moves)
		}
		if len(k.moves) == 0 {
			break
		}
		move := k.moves[0]
		if _, fault := move.Kind.Spends(); len(k.moves) > 1 || fault {
			var ok bool
			if move, ok = k.choose(step); !ok {
				break
			}
			if calling = calling && move.Kind != model.Probing && move.Kind != model.Settle; calling {
				step++
			}
		}
		k.path = append(k.path, move)
		k.world.Apply(&k.state, move)
	}
	k.work += len(k.path) + 1
	k.length = (3*k.length+step)/4 + 1
}

func (k *walker) choose(step int) (model.Move, bool) {
	arriving := slices.ContainsFunc(k.moves, func(m model.Move) bool { return m.Kind == model.Start })
	k.ordinary, k.faults = k.ordinary[:0], k.faults[:0]
	for _, m := range k.moves {
		switch _, fault := m.Kind.Spends(); {
		case fault:
			k.faults = append(k.faults, m)
		case arriving && (m.Kind == model.Probing || m.Kind == model.Settle || m.Kind == model.Tick && k.state.LastChance()):
			// Every caller arrives.
		default:
			k.ordinary = append(k.ordinary, m)
		}
	}
	if n := int(k.state.Faults); len(k.faults) > 0 && n < len(k.faultSteps) && step >= k.faultSteps[n] {
		return k.faults[k.rand.IntN(len(k.faults))], true
	}
	if len(k.ordinary) == 0 {
		return model.Move{}, false
	}
	return k.sampler.choose(k.ordinary, step), true
}

// uniform makes every move as likely as any other.
type uniform struct{ rand *rand.Rand }

func (uniform) begin(plan, int) {}

func (u uniform) choose(moves []model.Move, _ int) model.Move { return moves[u.rand.IntN(len(moves))] }
