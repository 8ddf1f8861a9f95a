package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

// boundsFlags are the flags that pick a race and change it.
type boundsFlags struct {
	race, faults, search string
	properties           []string
	sizes                [5]int
	seed                 uint64
	memory               int32
	model.Search
}

var sizeFlags = [...]struct {
	name  string
	least int
}{{"instances", 1}, {"readers", 0}, {"writers", 0}, {"deleters", 0}, {"keys", 1}}

func (b *boundsFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&b.race, "race", "", "the race `R`, from explore list")
	flags.StringSliceVar(&b.properties, "property", nil, "check `P[=N]`, not the race's own; may repeat")
	for i, size := range sizeFlags {
		flags.IntVar(&b.sizes[i], size.name, 0, "use `N` "+size.name+", not the race's number")
	}
	flags.StringVar(&b.faults, "faults", "", "replace the race's `BUDGETS`: pause=1,crash=1 or none")
	flags.StringVar(&b.search, "search", "exhaustive", "`HOW`: exhaustive or random")
	flags.IntVar(&b.Runs, "runs", model.DefaultRuns, "sample `N` random schedules")
	flags.StringVar((*string)(&b.Sampler), "sampler", string(model.DefaultSampler), "`HOW` to draw them: pct or uniform")
	flags.Uint64Var(&b.seed, "seed", 0, "fix every random draw by `N`")
	flags.DurationVar(&b.Budget, "budget", model.DefaultBudget, "give up after this `TIME`")
	flags.Int32Var(&b.memory, "memory", model.DefaultMemory>>20, "give up at so many `MiB`")
	flags.BoolVar(&b.NoSymmetry, "no-symmetry", false, "tell interchangeable callers apart; slower")
}

func (b *boundsFlags) scenario(flags *pflag.FlagSet) (s model.Scenario, named []model.Property, err error) {
	if s, err = races.Named(b.race); err != nil {
		return s, nil, err
	}
	for i, field := range [...]*int{&s.Instances, &s.Readers, &s.Writers, &s.Deleters, &s.Keys} {
		if size := sizeFlags[i]; flags.Changed(size.name) {
			if *field = b.sizes[i]; *field < size.least {
				return s, nil, fmt.Errorf("--%s is %d, but must be at least %d", size.name, *field, size.least)
			}
		}
	}
	if flags.Changed("faults") {
		if s.Faults, err = model.ParseFaults(b.faults); err != nil {
			return s, nil, err
		}
		s.RaceFaults = model.Faults{}
	}
	switch b.Random = strings.EqualFold(b.search, "random"); {
	case !b.Random && !strings.EqualFold(b.search, "exhaustive"):
		return s, nil, model.Unknown("search", b.search, []string{"exhaustive", "random"})
	case b.Runs <= 0 || b.Budget <= 0 || b.memory <= 0:
		return s, nil, fmt.Errorf("--runs, --budget and --memory must be above 0, but are %d, %v and %d", b.Runs, b.Budget, b.memory)
	}
	b.Memory = int64(b.memory) << 20
	s.Search, s.Seed = b.Search, b.seed
	for _, text := range b.properties {
		property, err := properties.Parse(text)
		if err != nil {
			return s, nil, err
		}
		named = append(named, property)
	}
	return s, named, nil
}
