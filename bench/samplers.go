package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/cachecheck/cachecheck/internal/expected"
	"github.com/cachecheck/cachecheck/internal/model"
)

// mostSchedules is where a search gives up. One that does counts as having needed that many.
const mostSchedules = 100_000

// score is how one sampler has done.
type score struct {
	sampler      model.Sampler
	medians      []int64 // a bug each
	wins, misses int
}

func benchSamplers(l *lab, s *sheet) error {
	bugs := slices.DeleteFunc(expected.Verdicts(), func(c model.Cell) bool { return c.Verdict != model.Violated })
	seeds := sized(l, 15, 3)
	uniform, pct := &score{sampler: model.Uniform}, &score{sampler: model.PCT}
	s.table("Known bug", "Property", "`uniform`", "`pct`")
	for i, bug := range bugs[:sized(l, len(bugs), 2)] {
		row := []string{cellName(bug), code(bug.Property)}
		for _, sc := range []*score{uniform, pct} {
			cell, err := l.hunt(bug, seeds, sc)
			if err != nil {
				return err
			}
			row = append(row, cell)
		}
		s.row(row...)
		if uniform.medians[i] < pct.medians[i] {
			uniform.wins++
		} else if pct.medians[i] < uniform.medians[i] {
			pct.wins++
		}
	}
	s.table("Sampler", "Geometric mean of the medians", "Bugs found sooner", "Searches that found nothing")
	for _, sc := range []*score{uniform, pct} {
		s.row(code(sc.sampler), english.Sprintf("%.1f", sc.mean()), count(sc.wins), fmt.Sprintf("%d of %d", sc.misses, seeds*len(sc.medians)))
	}
	better, worse := pct, uniform
	if uniform.mean() < pct.mean() {
		better, worse = uniform, pct
	}
	s.targets(target{
		"The default, " + code(model.DefaultSampler) + ", is the better sampler",
		fmt.Sprintf("%s is better, by %s", code(better.sampler), times(worse.mean()/better.mean())), better.sampler == model.DefaultSampler,
	})
	s.paragraph("Seeds per median: %d.", seeds)
	return nil
}

// hunt searches for a bug once with each seed, adds that to the score, and words the median.
func (l *lab) hunt(bug model.Cell, seeds int, sc *score) (string, error) {
	needed, misses := make([]int64, seeds), 0
	for seed := range needed {
		o, err := l.check(1, timeOnly, fmt.Sprintf("%s --property %s --search random --sampler %s --seed %d --runs %d%s",
			cellFlags(bug), bug.Property, sc.sampler, seed+1, mostSchedules, roomy))
		if err != nil {
			return "", err
		}
		if o.Verdict == model.Incomplete {
			return "", fmt.Errorf("%s with seed %d is %s", cellName(bug), seed+1, o.verdict())
		}
		if needed[seed] = o.Runs; o.Verdict != model.Violated {
			misses++
		}
	}
	sc.medians, sc.misses = append(sc.medians, median(needed)), sc.misses+misses
	if misses > 0 {
		return fmt.Sprintf("%s (%d missed)", count(median(needed)), misses), nil
	}
	return count(median(needed)), nil
}

func (sc *score) mean() float64 {
	var logs float64
	for _, m := range sc.medians {
		logs += math.Log(float64(m))
	}
	return math.Exp(logs / float64(len(sc.medians)))
}
