// Package world is the one step function: the moves that a state allows, and what each does.
// Every search, the shrinker and replay drive it.
package world

import (
	"errors"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/monitor"
	"github.com/cachecheck/cachecheck/internal/store"
)

// Errors that say an assumption about time is false for this code.
var (
	ErrReadsClock   = errors.New("a command depends on the date")
	ErrMeetDeadline = errors.New("a call reaches its deadline")
)

// Reductions are the ways in which a world may skip schedules that cannot differ. One that turns
// out not to hold for the code halts the state with an error.
type Reductions struct {
	// Split runs each call as if alone in its instance. The calls must share no memory.
	Split bool
	// Symmetry treats states as one if they differ only in which reader, or instance, is which.
	Symmetry bool
	// Order skips orders of moves that no monotone property can tell apart.
	Order bool
	// Defer extends that to calls that share an instance. It leads into dead ends, so it is not for
	// a random walk.
	Defer bool
	// Silence leaves out readers that have no effect, but for one. It needs Split and Symmetry.
	Silence bool
	// Futures treats histories as one if the code goes on alike from them. It needs the same.
	Futures bool
	// FarClocks lets a search treat states as one if they differ only in clocks that will not run
	// out. See [World.Slack].
	FarClocks bool
	// Untime lets a search try the timeless world first. See [World.Timeless].
	Untime bool
	// Ageless assumes that the factory does not note the time, so that an instance which is as new
	// need not crash.
	Ageless bool
	// BySeat seeds a caller's draws by its instance and its turn there, not by its number. Readers
	// that share an instance are then alike, even if they draw. It cannot go with Split.
	BySeat bool
	// Seating gives the extra callers of an uneven share to the first instances, if all start alike.
	// It stands in for Symmetry where draws rule that out, and needs BySeat.
	Seating bool
	// Eager brings in at once the reductions that pay only in a large search.
	Eager bool
}

// FewCallers is how many callers most flaws need.
const FewCallers = 2

// World is a scenario, with the caches that its states refer to. It serves one goroutine: see [World.Fork].
type World struct {
	Scenario *model.Scenario
	Reductions
	Trie *behaviour.Trie
	// MaxFaults and MaxCallers narrow the scenario. So does Hasty, to two instants before the probes.
	MaxFaults, MaxCallers int
	Hasty                 bool

	// Struck says which kinds of fault have been applied, and Read whether any read has succeeded.
	Struck [model.NumFaults]bool
	Read   bool
	// Expires says that the warm-up left a key with a TTL.
	Expires bool
	// Learned says that a guess behind a reduction was wrong, so the search must start again.
	Learned bool

	*tables
	memos
	cast
	silence
	budgets [model.NumFaults]uint8
	closes  bool
	// readsTTL says that some command has read a TTL, and readsFarTTL one that Slack would leave out.
	readsTTL, readsFarTTL bool

	signals  [instance.Inspect + 1]*behaviour.Payload // the inputs that carry nothing
	recorder *recorder
	loops    *loops // set in a timeless world
}

// New returns the world of a completed scenario. It must be closed.
func New(scenario *model.Scenario, trie *behaviour.Trie, reductions Reductions) *World {
	w := &World{Scenario: scenario, Reductions: reductions, Trie: trie, MaxCallers: scenario.Callers(), tables: &tables{store: store.New()}}
	w.store.Uncached = trie.Uncached
	w.Silence = w.Silence && w.Symmetry && w.Split
	w.merging = w.Futures && w.Symmetry && w.Split
	trie.Separate()
	if w.Symmetry && w.Split {
		w.store.Vet = w.vetTokens
	}
	w.monitor = monitor.New(scenario, w.describe)
	for f := range model.NumFaults {
		w.budgets[f] = uint8(*model.Budget(&scenario.Faults, f))
		w.MaxFaults += int(w.budgets[f])
	}
	w.closes = slices.ContainsFunc(scenario.Properties, func(p model.Property) bool { return p.Closes })
	for kind := range w.signals {
		w.signals[kind] = trie.Intern(instance.Payload{Kind: instance.InputKind(kind)})
	}
	w.nameRows()
	w.castCalls()
	return w
}

// Modes returns what a scenario needs of its instances.
func Modes(scenario *model.Scenario, scriptCache bool) instance.Modes {
	// No fault meets a factory unless an instance restarts.
	f := scenario.Faults
	return instance.Modes{Pings: f.Crash+f.Skew > 0 && f.Outage+f.LostReply+f.LateCommand+f.Pause > 0, ScriptCache: scriptCache}
}

// Close releases the Redis model.
func (w *World) Close() { w.store.Close() }

// Exercised says, for each property, whether any event has put it to the test.
func (w *World) Exercised() []bool { return w.monitor.Exercised }

// Apply makes a move that [World.Moves] has offered.
func (w *World) Apply(s *State, m model.Move) {
	if w.recorder != nil {
		w.beginStep(s, m)
	}
	var silent *behaviour.Node
	if w.Silence {
		silent = w.beforeMove(s, m)
	}
	waiting, overtaken := s.pending, s.overtaker
	s.pending, s.overtaker = pending{}, overtaker{}
	if f, ok := m.Kind.Spends(); ok {
		s.spent[f]++
		s.Faults++
		w.Struck[f] = w.Struck[f] || f != model.Failover
	}
	if w.timeless(s) && w.applyTimeless(s, m) {
		return
	}
	switch m.Kind {
	case model.Start:
		w.start(s, int32(m.Call), int32(m.Instance-1), waiting, overtaken)
	case model.Execute, model.ExecuteLoseReply, model.ExecuteFull, model.Refuse, model.Swallow, model.Delay,
		model.FailSource, model.CommitAndFail, model.LoadLagging:
		w.serve(s, w.flightOf(s, m), m.Kind)
	case model.Deliver:
		w.deliver(s, w.flightOf(s, m), waiting, overtaken)
	case model.Receive, model.LoseMessage:
		w.receive(s, m)
	case model.Tick:
		w.tick(s, time.Duration(m.Index))
	case model.Probing:
		s.phase, s.horizon, s.quiet = probing, never, 0
	case model.Settle:
		s.phase, s.horizon, s.quiet = settling, w.Scenario.Settle, 0
	case model.Close:
		w.closeAll(s)
	default:
		w.strike(s, m)
	}
	if silent != nil {
		w.afterMove(s, m, silent)
	}
	if w.recorder != nil {
		w.endStep(s)
	}
}
