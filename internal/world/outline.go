package world

import "github.com/cachecheck/cachecheck/internal/digest"

// Outline hashes what shows of a state from outside: its requests, data and faults, but no history
// and no clock. A search of outlines skips much, so it can find a violation but never rule one out.
func (w *World) Outline(s *State) digest.Sum {
	w.comparable = false
	w.sums = append(w.sums[:0], make([]digest.Sum, len(s.instances))...)
	hosts := w.sums
	for i := range s.flights {
		f := &s.flights[i]
		h := tagged(ofFlight, f.op.Meaning, bit(f.lost)<<1|bit(f.due > 0))
		if f.answer != nil {
			h = h.Word(uint64(f.answer.ID))
		}
		hosts[w.hostOf(s, f.unit)] = hosts[w.hostOf(s, f.unit)].Plus(h)
	}
	for i := range s.calls {
		if c := &s.calls[i]; c.status == running {
			hosts[c.instance] = hosts[c.instance].Plus(tagged(ofCall, uint32(c.memory), bit(c.cancelled)).Word(uint64(w.parts[i].payload.ID)))
		}
	}
	var all digest.Sum
	for i, h := range hosts {
		all = all.Plus(tagged(ofHost, bit(s.instances[i].paused), bit(s.instances[i].probed)).Then(h))
	}
	sum := tagged(ofRest, uint32(s.probes), uint32(s.outage)<<8|uint32(s.phase)<<1|bit(s.settled)).
		Word(pair(uint32(s.memory), s.redis.ID)).Word(pair(uint32(s.Faults), uint32(s.Callers))).Word(pair(uint32(len(s.late)), uint32(len(s.mail))))
	if w.anyLeft(s) {
		sum = sum.Word(uint64(w.MaxFaults))
	}
	if s.replica.Content != nil {
		sum = sum.Word(uint64(s.replica.ID) + 1)
	}
	for _, h := range s.rows {
		sum = sum.Word(uint64(h.id))
	}
	return sum.Then(all)
}
