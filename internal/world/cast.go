package world

import (
	"fmt"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/model"
)

// cast is who calls: readers, writers, deleters, warm-ups and probes, numbered from 1 in that order.
type cast struct {
	parts      []part
	groups     []group
	firstProbe int32
	// Each instance gets share callers, and spare of them get one more.
	share, spare int32
	// seatsInOrder says that those are the first ones.
	seatsInOrder bool
}

// part is what one call does.
type part struct {
	role    model.Role
	ordinal int // among its role, from 1
	row     int32
	group   int32
	payload *behaviour.Payload
	written uint32 // the number of the return that a write is to end in
	seed    uint64
	// tag tells the call from those that it is not interchangeable with.
	tag   uint64
	peers *behaviour.Group // set if the trie must prove that it is
}

// group is the callers of one role on one row. They start in order, since none is special.
type group struct{ first, size int32 }

func (w *World) castCalls() {
	sc, rows := w.Scenario, len(w.rowNames)
	for _, r := range []struct {
		role  model.Role
		count int
	}{{model.Reader, sc.Readers}, {model.Writer, sc.Writers}, {model.Deleter, sc.Deleters}} {
		ordinal := 0
		for row := range min(rows, r.count) {
			g := group{int32(len(w.parts) + 1), int32((r.count + rows - 1 - row) / rows)}
			for range g.size {
				ordinal++
				w.addPart(r.role, ordinal, row)
			}
			if w.groups = append(w.groups, g); (w.Symmetry || w.BySeat) && r.role == model.Reader && g.size > 1 {
				w.interchange(g)
			}
		}
	}
	for row := range rows {
		if sc.Warm {
			w.addPart(model.Warmer, row+1, row)
		}
	}
	w.firstProbe = int32(len(w.parts) + 1)
	w.share, w.spare = int32(sc.Callers()/sc.Instances), int32(sc.Callers()%sc.Instances)
}

func (w *World) addPart(role model.Role, ordinal, row int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := w.rowNames[row]
	p := instance.Payload{Kind: instance.Call, Role: role, Key: name.key, Tenant: name.tenant, Identity: name.identity}
	if role == model.Writer {
		p.Data = w.newValue(row, ordinal)
	} else if role.Reads() {
		p.Role = model.Reader // the code cannot tell, so they share their histories
	}
	var written uint32
	if !role.Reads() {
		written = w.returnNumber(instance.Return{Value: p.Data, Absent: role == model.Deleter})
	}
	number := uint64(len(w.parts) + 1)
	w.parts = append(w.parts, part{
		role: role, ordinal: ordinal, row: int32(row), group: int32(len(w.groups)), payload: w.Trie.Intern(p), written: written,
		seed: digest.New(w.Scenario.Seed).Word(uint64(role)).Word(uint64(ordinal)).A, tag: number,
	})
}

func (w *World) interchange(g group) {
	peers := &behaviour.Group{First: int(g.first)}
	for number := g.first; number < g.first+g.size; number++ {
		p := w.part(number)
		p.tag, p.peers = uint64(g.first), peers
		peers.Seeds = append(peers.Seeds, []uint64{0, p.seed})
	}
}

func (w *World) part(number int32) *part { return &w.parts[number-1] }

// probe returns the number of the n-th probe, from 0.
func (w *World) probe(n int32) int32 {
	for int32(len(w.parts)) < w.firstProbe+n {
		i := len(w.parts) + 1 - int(w.firstProbe)
		w.addPart(model.Probe, i+1, i%len(w.rowNames))
	}
	return w.firstProbe + n
}

func (w *World) role(number int32) model.Role {
	if number == 0 {
		return model.Background
	}
	return w.part(number).role
}

func (w *World) caller(number int32) string {
	if number == 0 {
		return model.Background.String()
	}
	return fmt.Sprintf("%s %d", w.part(number).role, w.part(number).ordinal)
}

// Peer reports whether two call numbers are of the same role and row, so that one can stand in
// for the other.
func (w *World) Peer(a, b int) bool {
	x, y := w.part(int32(a)), w.part(int32(b))
	return x.role == y.role && x.row == y.row
}
