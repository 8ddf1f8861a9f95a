package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Faults says how many times each kind of fault may strike in one schedule.
type Faults struct {
	Pause       int `json:"pause,omitempty"`
	Crash       int `json:"crash,omitempty"`
	Outage      int `json:"outage,omitempty"`
	LostReply   int `json:"lost-reply,omitempty"`
	LateCommand int `json:"late-command,omitempty"`
	Evict       int `json:"evict,omitempty"`
	LoseLock    int `json:"lose-lock,omitempty"`
	Failover    int `json:"failover,omitempty"`
	Cancel      int `json:"cancel,omitempty"`
	SourceError int `json:"source-error,omitempty"`
	ReplicaLag  int `json:"replica-lag,omitempty"`
	Skew        int `json:"skew,omitempty"`
	LostMessage int `json:"lost-message,omitempty"`
}

// Fault is one kind of fault.
type Fault uint8

// The kinds of fault, in the order of the fields of [Faults].
const (
	Pause Fault = iota
	Crash
	Outage
	LostReply
	LateCommand
	Evict
	LoseLock
	Failover
	Cancel
	SourceError
	ReplicaLag
	Skew
	LostMessage
	NumFaults
)

var faultDocs = [NumFaults]struct{ name, effect string }{
	{"pause", "an instance takes no step while time passes"},
	{"crash", "an instance vanishes with no clean-up; a fresh one replaces it"},
	{"outage", "Redis refuses or hangs, then returns with its data or empty"},
	{"lost-reply", "a command runs but its reply is lost, so the client retries it"},
	{"late-command", "a command runs after its caller has timed out"},
	{"evict", "Redis drops a key; under noeviction a write fails with OOM"},
	{"lose-lock", "a key that matches the lock pattern vanishes early"},
	{"failover", "Redis rolls back its latest acknowledged writes"},
	{"cancel", "one caller's context is cancelled"},
	{"source-error", "a load or store fails; a store may have committed all the same"},
	{"replica-lag", "a load returns the previous version of the row"},
	{"skew", "one instance's clock is off by the scenario's skew"},
	{"lost-message", "a pub/sub message is not delivered"},
}

// String returns the fault's name on the command line.
func (f Fault) String() string { return faultDocs[f].name }

// Effect says in one line what the fault does.
func (f Fault) Effect() string { return faultDocs[f].effect }

// Budget returns the field of fs that holds the budget of f.
func Budget(fs *Faults, f Fault) *int {
	return [NumFaults]*int{
		&fs.Pause, &fs.Crash, &fs.Outage, &fs.LostReply, &fs.LateCommand, &fs.Evict, &fs.LoseLock,
		&fs.Failover, &fs.Cancel, &fs.SourceError, &fs.ReplicaLag, &fs.Skew, &fs.LostMessage,
	}[f]
}

// String spells the budgets as the command line does: "pause=1,crash=1", or "none".
func (fs Faults) String() string {
	var parts []string
	for f := range NumFaults {
		if n := *Budget(&fs, f); n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", f, n))
		}
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ",")
}

// ParseFaults reads what [Faults.String] writes. A name alone means a budget of 1.
func ParseFaults(text string) (Faults, error) {
	var fs Faults
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "none" {
		return fs, nil
	}
	var names, seen []string
	for f := range NumFaults {
		names = append(names, f.String())
	}
	for part := range strings.SplitSeq(text, ",") {
		name, count, counted := strings.Cut(part, "=")
		name = strings.TrimSpace(name)
		f := slices.Index(names, name)
		if f < 0 {
			return fs, Unknown("fault", name, append(names, "none"))
		}
		if slices.Contains(seen, name) {
			return fs, fmt.Errorf("the fault %s is given twice", name)
		}
		seen = append(seen, name)
		if !counted {
			count = "1"
		}
		n, err := strconv.Atoi(strings.TrimSpace(count))
		if err != nil || n < 0 || n > MaxFaults {
			return fs, fmt.Errorf("the budget of %s is %q, but must be a number from 0 to %d", name, count, MaxFaults)
		}
		*Budget(&fs, Fault(f)) = n
	}
	return fs, nil
}

// Unknown returns the error for a name that is not among the valid ones.
func Unknown(kind, name string, valid []string) error {
	return fmt.Errorf("unknown %s %q; choose from: %s", kind, name, strings.Join(valid, ", "))
}
