package realredis

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// parkedFor is how long a replay may take in real time before a key could expire on its own.
const parkedFor = 24 * time.Hour

// timeline lays virtual time over a stretch of the server's clock that is far in the future.
type timeline struct {
	origin int64 // virtual time 0, in the server's Unix milliseconds
	now    time.Duration
	// slack is 1 once virtual time has left whole milliseconds, which are all that Redis can tell apart.
	slack int64
}

func (t timeline) real(at time.Duration) int64 { return t.origin + at.Milliseconds() }

// due says whether a key's time has passed. Where a fraction of a millisecond decides, the trace does.
func (t timeline) due(expires int64, goneInTrace bool) bool {
	if t.slack != 0 && expires == t.real(t.now)-1 {
		return goneInTrace
	}
	return expires != never && expires < t.real(t.now)
}

func (t timeline) near(a, b int64) bool { return max(a, b)-min(a, b) <= t.slack }

func (t timeline) clock() *confine.Clock {
	return &confine.Clock{Now: model.Epoch.Add(t.now), Shift: time.UnixMilli(t.origin).Sub(model.Epoch)}
}

// begin reads the server's clock, and makes sure that it has what a replay needs.
func (r *replayer) begin() error {
	probe, err := r.guard.Rewrite([]string{"PTTL", "probe"}, r.clock())
	if err != nil {
		return err
	}
	replies, err := r.keys.conn.Send([]string{"TIME"}, probe)
	if err != nil {
		return err
	}
	if len(replies[0].Items) == 0 || replies[1].Kind == resp.Error {
		return fmt.Errorf("a replay needs Redis 7.0 or later, outside a cluster, with TIME and EVAL allowed; the server says %s",
			quote(replies[0].Text+replies[1].Text))
	}
	r.origin = time.Unix(integer(replies[0].Items[0]), 0).Add(parkedFor).UnixMilli()
	return nil
}

// moveTime has Redis expire the keys whose time, as Redis reports it, has passed.
func (r *replayer) moveTime(step model.Step) error {
	if step.At < r.now {
		return fmt.Errorf("time runs backwards in the trace, from %v to %v", r.now, step.At)
	}
	if r.now = step.At; r.now%time.Millisecond != 0 {
		r.slack = 1
	}
	names, expires, err := r.keys.expiries()
	if err != nil {
		return err
	}
	wanted := slices.Sorted(slices.Values(model.Convert[string](step.Expired)))
	var due []string
	for i, name := range names {
		if r.due(expires[i], slices.Contains(wanted, name)) {
			due = append(due, name)
		}
	}
	if err := r.keys.expire(due); err != nil {
		return err
	}
	if !slices.Equal(due, wanted) {
		return differ(step, "the trace expires [%s], but Redis expired [%s]", quote(wanted...), quote(due...))
	}
	return nil
}
