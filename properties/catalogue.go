package properties

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/world"
	"github.com/cachecheck/cachecheck/schedule"
)

// Info describes a property.
type Info struct {
	// Name is as the command line spells it. Bound, if any, is the default of what may follow "=".
	Name, Bound string
	Summary     string

	build func(bound string) (schedule.Property, error)
}

// Catalogue lists the properties.
func Catalogue() []Info {
	return []Info{
		plain(NoStaleAfterWrite, "a read that starts after a write returned is not older"),
		plain(Converges, "after settling, reads return the current row"),
		plain(MonotonicReads, "a read that starts after another returned is not older"),
		{"bounded-staleness", "1s", "no read returns a row replaced more than D before", timed(BoundedStaleness)},
		{"bounded-loads", "1", "the calls load no key more than N times", counted(BoundedLoads)},
		plain(LockOwnership, "no call deletes or extends a lock that another took"),
		{"bounded-wait", "15s", "every call returns within D, pauses aside", timed(BoundedWait)},
		plain(Recovers, "after settling, every read succeeds"),
		plain(KeysExpire, "after settling, every key has a TTL of a year at most"),
		plain(Isolation, "a read returns only its own key, tenant and identity"),
		plain(IndependentKeys, "one key's slow load does not hold up other keys"),
		plain(ContainedErrors, "no call fails because another's context ended"),
		plain(NoLeaks, "after Close, no goroutine remains"),
		plain(MutualExclusion, "no two calls load a key, or hold its lock, at once"),
	}
}

func plain(property func() schedule.Property, summary string) Info {
	return Info{property().Name, "", summary, func(string) (schedule.Property, error) { return property(), nil }}
}

func timed(property func(time.Duration) schedule.Property) func(string) (schedule.Property, error) {
	return func(bound string) (schedule.Property, error) {
		d, err := time.ParseDuration(bound)
		if err != nil || d < 0 || d > model.MaxDuration {
			return schedule.Property{}, fmt.Errorf("needs a duration from 0 to %v, such as 500ms", model.MaxDuration)
		}
		return property(d), nil
	}
}

func counted(property func(int) schedule.Property) func(string) (schedule.Property, error) {
	return func(bound string) (schedule.Property, error) {
		n, err := strconv.Atoi(bound)
		if err != nil || n < 0 {
			return schedule.Property{}, errors.New("needs a whole number, 0 or more")
		}
		return property(n), nil
	}
}

// Parse returns a property by its name on the command line, such as "bounded-loads=2".
func Parse(text string) (schedule.Property, error) {
	name, bound, bounded := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "=")
	var names []string
	for _, info := range Catalogue() {
		if names = append(names, info.Name); info.Name != name {
			continue
		}
		if !bounded {
			bound = info.Bound
		} else if info.Bound == "" {
			return schedule.Property{}, fmt.Errorf("the property %s takes no value, but got %q", name, bound)
		}
		property, err := info.build(bound)
		if err != nil {
			err = fmt.Errorf("the property %s %w, but got %q", name, err, bound)
		}
		return property, err
	}
	return schedule.Property{}, model.Unknown("property", name, names)
}

// OfTrace returns what a replay of the trace must check: its property, from among your own or the
// catalogue's; or nothing if it broke a check that always applies.
func OfTrace(trace *schedule.Trace, own ...schedule.Property) ([]schedule.Property, error) {
	if i := slices.IndexFunc(own, func(p schedule.Property) bool { return p.Name == trace.Property }); i >= 0 {
		return own[i : i+1], nil
	}
	if slices.Contains([]string{"", world.NoPanic, world.NoDeadlock, world.StoredValues}, trace.Property) {
		return nil, nil
	}
	property, err := Parse(trace.Property)
	return []schedule.Property{property}, err
}
