package search

import (
	"math/rand/v2"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
)

// maxChanges is the most priority changes in one schedule. A bug that needs d moves in a certain
// order is found with d-1 of them.
const maxChanges = 3

// pct is probabilistic concurrency testing: the actor with the highest priority moves, and at a
// few random steps it drops below all the others. Time and the end of a fault are actors too.
type pct struct {
	rand       *rand.Rand
	priorities []int64 // by actor; 0 until drawn
	changes    []int
}

func (p *pct) begin(plan plan, length int) {
	clear(p.priorities)
	p.changes = p.changes[:0]
	for range plan.changes {
		p.changes = append(p.changes, p.rand.IntN(length))
	}
}

// The actors that are not calls.
const (
	clockActor = iota
	otherActor
)

func (p *pct) priority(m model.Move) *int64 {
	actor := otherActor + m.Call
	if m.Kind == model.Tick {
		actor = clockActor
	}
	for len(p.priorities) <= actor {
		p.priorities = append(p.priorities, 0)
	}
	if p.priorities[actor] == 0 {
		p.priorities[actor] = 1 + p.rand.Int64N(1<<62)
	}
	return &p.priorities[actor]
}

func (p *pct) choose(moves []model.Move, step int) model.Move {
	best := p.highest(moves)
	if slices.Contains(p.changes, step) {
		*p.priority(best) = -1 - int64(step)
		return p.highest(moves)
	}
	return best
}

// highest picks at random among the moves of the actor with the highest priority.
func (p *pct) highest(moves []model.Move) model.Move {
	best, top, ties := moves[0], *p.priority(moves[0]), 1
	for _, m := range moves[1:] {
		switch priority := *p.priority(m); {
		case priority > top:
			best, top, ties = m, priority, 1
		case priority == top:
			if ties++; p.rand.IntN(ties) == 0 {
				best = m
			}
		}
	}
	return best
}
