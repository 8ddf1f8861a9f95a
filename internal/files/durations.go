package files

import (
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

// duration is written as Go spells it, "1.5s". Each type below hides the durations of the model's
// type behind fields of the same JSON name.
type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

type scenario struct {
	model.Scenario
	LoadTime     duration   `json:"loadTime"`
	Window       duration   `json:"window"`
	FaultLimit   duration   `json:"faultLimit"`
	CallDeadline duration   `json:"callDeadline"`
	Settle       duration   `json:"settle"`
	Skew         duration   `json:"skew"`
	Instants     []duration `json:"instants,omitempty"`
}

func scenarioOf(s model.Scenario) scenario {
	return scenario{
		s, duration(s.LoadTime), duration(s.Window), duration(s.FaultLimit), duration(s.CallDeadline),
		duration(s.Settle), duration(s.Skew), each(s.Instants, func(d time.Duration) duration { return duration(d) }),
	}
}

func (f scenario) model() model.Scenario {
	s := f.Scenario
	s.LoadTime, s.Window, s.FaultLimit = time.Duration(f.LoadTime), time.Duration(f.Window), time.Duration(f.FaultLimit)
	s.CallDeadline, s.Settle, s.Skew = time.Duration(f.CallDeadline), time.Duration(f.Settle), time.Duration(f.Skew)
	s.Instants = each(f.Instants, func(d duration) time.Duration { return time.Duration(d) })
	return s
}

type step struct {
	At duration `json:"at"`
	model.Step
	State *snapshot `json:"state,omitempty"`
}

type snapshot struct {
	Keys []key       `json:"keys,omitempty"`
	Rows []model.Row `json:"rows,omitempty"`
}

type key struct {
	model.Key
	Expires duration `json:"expires,omitempty"`
}

func stepOf(s model.Step) step {
	f := step{At: duration(s.At), Step: s}
	if s.State != nil {
		f.State = &snapshot{each(s.State.Keys, func(k model.Key) key { return key{k, duration(k.Expires)} }), s.State.Rows}
	}
	return f
}

func (f step) model() model.Step {
	s := f.Step
	s.At = time.Duration(f.At)
	if f.State != nil {
		s.State = &model.Snapshot{Keys: each(f.State.Keys, key.model), Rows: f.State.Rows}
	}
	return s
}

func (f key) model() model.Key {
	f.Key.Expires = time.Duration(f.Expires)
	return f.Key
}

func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
