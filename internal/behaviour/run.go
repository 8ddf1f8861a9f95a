package behaviour

import (
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/instance"
)

// session is a live instance in the runner.
type session struct {
	id   int
	at   *Node // nil if it is of no more use
	used int64
}

// extend runs the code along n's history and one input more. It returns the session that it used,
// if that is still live.
func (t *Trie) extend(n *Node, in Input, seeds []uint64) (*instance.Output, *session, error) {
	last := instance.Input{Payload: in.Payload.Payload, Target: in.Target, Lag: in.Lag, Paused: in.Paused}
	var s *session
	inputs := []instance.Input{last}
	if i := slices.IndexFunc(t.live, func(s session) bool { return s.at == n }); i >= 0 && !t.Uncached {
		s = &t.live[i]
	} else {
		s, inputs = t.spare(), append(history(n), last)
	}
	out, err := t.run(s, &instance.Request{Inputs: inputs, Seeds: seeds})
	if err == nil && out.Ended && out.Failure != nil && out.Failure.Kind == instance.Panicked && t.Runs > 1 {
		// What an earlier history left behind may be to blame, so try this one alone.
		first := out.Failure
		s = t.spare()
		if out, err = t.run(s, &instance.Request{Inputs: append(history(n), last), Seeds: seeds}); err == nil && out.Failure == nil {
			return nil, nil, &instance.Failure{Kind: instance.Diverged, Text: first.Text, Site: first.Site}
		}
	}
	if err == nil && out.Note == instance.Somewhere {
		s = t.spare()
		out, err = t.run(s, &instance.Request{Inputs: append(history(n), last), Seeds: seeds, Leaks: true})
	}
	switch {
	case err != nil:
		return nil, nil, err
	case out.Failure != nil && (out.Failure.Kind == instance.Diverged || out.Failure.Kind == instance.BlockedMutex):
		return nil, nil, out.Failure
	case out.Ended:
		s = nil
	}
	return out, s, nil
}

// repeat runs the code along n's history again, and reports any difference.
func (t *Trie) repeat(n *Node, seeds []uint64) error {
	s := t.spare()
	out, err := t.run(s, &instance.Request{Inputs: history(n), Seeds: seeds})
	if err != nil || out.Failure == nil {
		return err
	}
	failure := *out.Failure
	if failure.Kind != instance.BlockedMutex {
		failure.Kind = instance.Diverged
	}
	return &failure
}

// run completes a request with the trie's settings, and sends it to a session.
func (t *Trie) run(s *session, req *instance.Request) (*instance.Output, error) {
	req.Session, req.Deadline, req.Modes, req.Scan, req.First = s.id, t.Deadline, t.Modes, t.Merge, t.Runs == 0
	req.NoSites = t.Merge && t.Shared // only a trace, an error and the loops of a call that is alone need them
	if t.Blind {
		req.Deadline = 0
	}
	if req.Inputs[0].Kind == instance.Boot {
		t.Runs++
	}
	if t.Relative {
		// No two runs share a date, an hour, a second or a fraction of one.
		req.Shift = time.Duration(t.Runs%10_000+1) * (25*time.Hour + 61*time.Second + 377_777_777)
	}
	s.at, s.used = nil, t.Steps.Add(int64(len(req.Inputs)))
	out, err := t.Runner.Run(req)
	if err == nil && out.Ended {
		for i := range t.live {
			t.live[i].at = nil
		}
	}
	return out, err
}

// spare returns the session that is least worth keeping.
func (t *Trie) spare() *session {
	if i := slices.IndexFunc(t.live, func(s session) bool { return s.at == nil }); i >= 0 {
		return &t.live[i]
	}
	if len(t.live) < t.Sessions {
		t.live = append(t.live, session{id: len(t.live)})
		return &t.live[len(t.live)-1]
	}
	// A long history is dearer to rebuild, so it stays for longer.
	worth := func(s *session) int64 { return s.used + 64*int64(s.at.depth) }
	least := &t.live[0]
	for i := range t.live {
		if worth(&t.live[i]) < worth(least) {
			least = &t.live[i]
		}
	}
	return least
}

func history(n *Node) []instance.Input {
	inputs := make([]instance.Input, n.depth, n.depth+1)
	for ; n.parent != nil; n = n.parent {
		in := n.input
		inputs[n.depth-1] = instance.Input{
			Payload: in.Payload.Payload, Target: in.Target, Lag: in.Lag, Paused: in.Paused,
			Known: true, Digest: n.digest, Drew: n.drew,
		}
	}
	return inputs
}
