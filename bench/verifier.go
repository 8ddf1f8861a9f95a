package main

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
)

//go:embed *.pml
var models embed.FS

// verifier compiles Spin's verifier for the contest's model, and returns a function that measures one run.
func (l *lab) verifier(c contest) (func(watching) (outcome, error), error) {
	for _, program := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w; on Debian: apt-get install spin gcc", err)
		}
	}
	dir, err := os.MkdirTemp(l.dir, "spin-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, models); err != nil {
		return nil, err
	}
	if _, err := l.tool(dir, "spin", append(strings.Fields(c.defines), "-a", c.file)...); err != nil {
		return nil, err
	}
	if _, err := l.tool(dir, "gcc", sized(l, "-O2", "-O0"), "-DSAFETY", "-DMEMLIM=8192", "-o", "pan", "pan.c"); err != nil {
		return nil, err
	}
	table := fmt.Sprint("-w", sized(l, cmp.Or(c.hashBits, 24), 18))
	return func(watch watching) (outcome, error) {
		printed, spent, err := l.measure(1, watch, filepath.Join(dir, "pan"), "-m10000", table)
		if err != nil {
			return outcome{}, err
		}
		o, err := readVerifier(string(printed))
		o.cost = spent
		return o, err
	}, nil
}

var (
	storedStates = regexp.MustCompile(`(?m)^ *([\d.e+]+) states, stored`)
	cutShort     = regexp.MustCompile(`Search not completed|search depth too small|out of memory|MEMLIM bound`)
)

// readVerifier accepts only a failed assertion, or a search that covered everything.
func readVerifier(printed string) (outcome, error) {
	var o outcome
	stored := storedStates.FindStringSubmatch(printed)
	switch {
	case stored != nil && strings.Contains(printed, ": assertion violated"):
		o.Verdict = model.Violated
	case stored != nil && strings.Contains(printed, "errors: 0\n") && !cutShort.MatchString(printed):
		o.Verdict = model.Holds
	default:
		return o, fmt.Errorf("the verifier neither finished nor broke an assertion:\n%s", printed)
	}
	states, err := strconv.ParseFloat(stored[1], 64)
	o.States = int64(states)
	return o, err
}

// contest is one question, put both to Spin and to explore.
type contest struct {
	work          string
	file, defines string // for Spin
	flags         string // for explore
	want          model.Verdict
	hashBits      int // of Spin's table; 24 by default
}

// roomy lets explore finish whatever Spin can.
const roomy = " --budget 300s --memory 8192"

// runsPerTurn is how often explore runs for each run of Spin, which lasts far longer.
const runsPerTurn = 5

// typical returns the median time, and the memory of the first run, which alone is watched.
func typical(runs []cost) cost {
	var walls []time.Duration
	for _, run := range runs {
		walls = append(walls, run.wall)
	}
	return cost{wall: median(walls), memory: runs[0].memory}
}

// hold adds a row for each checker, and fails unless both give the expected verdict.
func (l *lab) hold(c contest, s *sheet) (spin, ours outcome, err error) {
	verify, err := l.verifier(c)
	if err != nil {
		return spin, ours, err
	}
	// They take turns, so that a spell in which the machine is slow falls on both.
	var spinRuns, ourRuns []cost
	for round := range l.runs {
		if spin, err = verify(round == 0); err != nil {
			return spin, ours, err
		}
		if ours, err = l.check(runsPerTurn, round == 0, c.flags+roomy); err != nil {
			return spin, ours, err
		}
		spinRuns, ourRuns = append(spinRuns, spin.cost), append(ourRuns, ours.cost)
	}
	spin.cost, ours.cost = typical(spinRuns), typical(ourRuns)
	if spin.Verdict != c.want || ours.Verdict != c.want {
		err = fmt.Errorf("%s should be %s, but Spin says %s and explore says %s", c.work, code(c.want), spin.verdict(), ours.verdict())
	}
	s.contestRow(c.work, "Spin", spin, spin)
	s.contestRow("", "`explore`", ours, spin)
	return spin, ours, err
}

func (s *sheet) contestTable() {
	s.table("Work", "Checker", "Verdict", "States", "Time", "Memory", "Spin's time over this", "Spin's memory over this")
}

func (s *sheet) contestRow(work, checker string, o, spin outcome) {
	s.row(work, checker, o.verdict(), count(o.States), seconds(o.wall), megabytes(o.memory),
		times(ratio(spin.wall, o.wall)), times(ratio(spin.memory, o.memory)))
}

func atLeast(work string, wanted, measured float64, what string) target {
	return target{fmt.Sprintf("%s: at least %gx %s", work, wanted, what), times(measured), measured >= wanted}
}

// endContests closes a sheet of contests.
func (l *lab) endContests(s *sheet, targets []target) error {
	version, err := l.tool(l.dir, "spin", "-V")
	version, _, _ = strings.Cut(version, " --")
	s.targets(targets...)
	s.paragraph("%s. Runs per median: %d.", version, l.runs)
	return err
}
