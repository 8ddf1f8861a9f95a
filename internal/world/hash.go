package world

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/store"
)

// Tags keep the parts of a state apart.
const (
	ofCall = iota
	ofFlight
	ofAlarm
	ofLetter
	ofToken
	ofHost
	ofRest
)

var blank = digest.New(0)

func tagged(tag uint64, a, b uint32) digest.Sum {
	return blank.Word(tag<<60 ^ uint64(a)<<30 ^ uint64(b))
}

func pair(a, b uint32) uint64 { return uint64(a)<<32 | uint64(b) }

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// Hash identifies a state, so far as its future goes. Units are summed, not listed: under symmetry
// nothing in a unit's hash says which one it is, so every permutation hashes alike. A coarse
// hash leaves out the clocks that [World.Slack] reports.
func (w *World) Hash(s *State, coarse bool) digest.Sum {
	// Tokens outside Redis's keys are not renamed, so states that may hold some keep their names.
	anonymous := w.Symmetry && len(s.late) == 0 && s.replica.Content == nil
	w.sums = append(w.sums[:0], make([]digest.Sum, len(s.units)+len(s.instances))...)
	units, hosts := w.sums[:len(s.units)], w.sums[len(s.units):]
	sum := w.hashRest(s, coarse)
	if anonymous && w.Split {
		shape := w.shapeOf(s.redis.Content)
		for n, owner := range shape.owners {
			units[owner-1] = tagged(ofToken, uint32(n), 0)
		}
		sum = sum.Then(shape.sum)
	} else {
		sum = sum.Word(uint64(s.redis.ID)).Flag(anonymous)
	}
	shared := w.hashParts(s, units, anonymous, coarse)

	placed := w.placementMatters(s)
	w.comparable = anonymous && w.Split && !placed && !coarse
	for u := range int32(len(units)) {
		un := &s.units[u]
		if un.node == nil {
			continue
		}
		node := un.node.ID
		if anonymous {
			node = un.node.Class
		}
		h := units[u].Word(pair(node, bit(un.lag > 0)))
		if un.lag > 0 {
			h = h.Word(uint64(un.lag))
		}
		if !coarse && un.busyFor > 0 {
			h = h.Word(uint64(un.busyFor))
		}
		if units[u] = h; placed {
			hosts[w.hostOf(s, u)] = hosts[w.hostOf(s, u)].Plus(h)
		} else {
			shared = shared.Plus(h)
		}
	}
	for i := 0; placed && i < len(hosts); i++ {
		shared = shared.Plus(w.hashHost(s, i, hosts[i], anonymous))
	}
	return sum.Then(shared)
}

// hashParts adds each call, flight, letter and alarm to its unit's hash, and returns that of the rest.
func (w *World) hashParts(s *State, units []digest.Sum, anonymous, coarse bool) (shared digest.Sum) {
	add := func(u int32, h digest.Sum) { units[u] = units[u].Plus(h) }
	for i := range s.calls {
		c := &s.calls[i]
		if c.status == absent {
			continue
		}
		tag := uint32(i + 1)
		if anonymous {
			tag = uint32(w.parts[i].tag)
		} else if w.BySeat && len(s.late) == 0 {
			tag = uint32(w.parts[i].tag) | uint32(c.seat)<<15
		}
		h := tagged(ofCall, tag, uint32(c.slot)<<4|uint32(c.status)<<2|bit(c.silent)<<1|bit(c.cancelled)).Word(uint64(c.memory))
		if !coarse && c.age > 0 {
			h = h.Word(uint64(c.age))
		}
		add(w.unitOfCall(s, int32(i+1)), h)
	}
	for i := range s.flights {
		f := &s.flights[i]
		var seq uint32
		if s.units[f.unit].flights > 1 { // else the node says which, and nodes of one class number it otherwise
			seq = uint32(f.op.ID.Seq)
		}
		h := tagged(ofFlight, uint32(f.op.ID.Slot), seq<<1|bit(f.lost))
		if f.answer != nil {
			h = h.Word(uint64(f.answer.ID)).Word(uint64(f.due))
		}
		add(f.unit, h)
	}
	for i, l := range s.mail {
		place := 0
		for _, earlier := range s.mail[:i] {
			place += int(bit(earlier.unit == l.unit))
		}
		add(l.unit, tagged(ofLetter, uint32(place), l.payload.ID))
	}
	for i := range s.alarms {
		a := &s.alarms[i]
		h := a.fact.appendTo(tagged(ofAlarm, uint32(a.property), 0))
		if !coarse || a.call == 0 || a.left <= farAlarm {
			h = h.Word(uint64(a.left))
		}
		if a.call == 0 {
			shared = shared.Plus(h)
		} else {
			add(w.unitOfCall(s, a.call), h.Word(uint64(s.calls[a.call-1].slot)))
		}
	}
	return shared
}

func (w *World) hashHost(s *State, i int, units digest.Sum, anonymous bool) digest.Sum {
	h := &s.instances[i]
	var seats uint32
	if s.phase == calling && s.horizon != never {
		seats = uint32(h.seats)
	}
	midProbe := s.probes%int32(len(w.rowNames)) != 0 && int(s.calls[w.firstProbe+s.probes-2].instance) == i
	sum := tagged(ofHost, seats, bit(h.paused)<<2|bit(h.probed)<<1|bit(midProbe)).Word(uint64(h.pausedFor)).Then(units)
	if !w.Trie.Relative {
		sum = sum.Word(uint64(h.born)).Word(uint64(h.skew))
	}
	if !anonymous && !w.Split {
		sum = sum.Word(pair(uint32(i), uint32(h.generation)))
	}
	return sum
}

func (w *World) hashRest(s *State, coarse bool) digest.Sum {
	longest := endless
	if coarse && !w.readsFarTTL {
		longest = farTTL + 1
	}
	sum := tagged(ofRest, uint32(s.probes), uint32(s.outage)<<8|uint32(s.phase)<<3|bit(coarse)<<2|bit(longest == endless)<<1|bit(s.settled)).
		Word(uint64(s.memory)).Word(uint64(s.horizon)).Word(uint64(s.outageFor)).Word(uint64(s.quiet))
	if !w.Trie.Relative || slices.ContainsFunc(w.Scenario.Instants, func(at time.Duration) bool { return s.opened+at > s.now }) {
		sum = sum.Word(uint64(s.now))
	}
	if w.anyLeft(s) {
		var spent [16]byte
		copy(spent[:], s.spent[:])
		sum = sum.Word(binary.LittleEndian.Uint64(spent[:])).Word(binary.LittleEndian.Uint64(spent[8:])).
			Word(pair(uint32(w.MaxFaults), bit(s.now == s.opened && s.Callers == 0)))
	}
	if s.phase == calling && s.horizon != never {
		for _, n := range s.started {
			sum = sum.Word(uint64(n))
		}
	}
	for _, h := range s.rows {
		sum = sum.Word(uint64(h.id))
	}
	for _, late := range s.late {
		var memory uint32
		if late.call != 0 {
			memory = uint32(s.calls[late.call-1].memory)
		}
		sum = sum.Word(pair(late.op.Meaning, uint32(late.call))).Word(pair(memory, uint32(late.op.ID.Seq))).Word(uint64(late.unit))
	}
	if s.replica.Content != nil {
		sum = lives(sum.Word(uint64(s.replica.ID)), &s.replica, longest)
	}
	return lives(sum.Word(pair(uint32(len(s.late)), uint32(len(s.redis.Life))<<1|bit(s.replica.Content != nil))), &s.redis, longest)
}

func lives(sum digest.Sum, k *store.Keyspace, longest time.Duration) digest.Sum {
	for _, life := range k.Life {
		if life <= year { // properties can tell a longer one
			life = min(life, longest)
		}
		sum = sum.Word(uint64(life))
	}
	return sum
}
