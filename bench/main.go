// Command bench measures explore beside its peers, and prints Markdown tables with each target.
// docs/performance.md gives the method. It runs on Linux, from a checkout.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cachecheck/cachecheck/internal/model"
)

type benchmark struct {
	name, summary string
	run           func(*lab, *sheet) error
}

var benchmarks = []benchmark{
	{"spin", "versioned-lease beside Spin's compiled verifier", benchSpin},
	{"protocols", "three more protocols, two timed, and their broken variants, beside Spin", benchProtocols},
	{"reach", "the largest exhaustive searches", benchReach},
	{"random", "random schedules per second, beside gated goroutines on miniredis", benchRandom},
	{"scale", "random search with up to 1,000 callers", benchScale},
	{"matrix", "every strategy against every race", benchMatrix},
	{"first", "the time to each violated cell's counterexample", benchFirst},
	{"replay", "each counterexample on a real Redis, 20 times", benchReplay},
	{"libraries", "the third-party subjects in examples, through go test", benchLibraries},
	{"published", "stampedes on real servers, beside published figures", benchPublished},
	{"samplers", "schedules to each known bug, under uniform and PCT sampling", benchSamplers},
}

func main() {
	var s settings
	flag.IntVar(&s.runs, "runs", 3, "take the median time of `N` runs")
	flag.BoolVar(&s.small, "small", false, "use tiny sizes, to see that a benchmark works")
	flag.BoolVar(&s.write, "write", false, "also put the figures in the docs")
	flag.Usage = usage
	if flag.Parse(); flag.NArg() == 0 {
		usage()
		return
	}
	if err := run(s, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	out := flag.CommandLine.Output()
	fmt.Fprint(out, "Usage: go run ./bench [flags] NAME...\n\n")
	for _, b := range benchmarks {
		fmt.Fprintf(out, "  %-10s %s\n", b.name, b.summary)
	}
	fmt.Fprintf(out, "  %-10s %s\n\n", "all", "all of these")
	flag.PrintDefaults()
}

func run(s settings, names []string) (err error) {
	chosen, err := choose(names)
	switch {
	case err != nil:
		return err
	case s.runs < 1:
		return fmt.Errorf("-runs is %d, but must be at least 1", s.runs)
	case s.small && s.write:
		return errors.New("-small gives no figures for -write to publish")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	for _, b := range chosen {
		if err := l.report(b); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	return nil
}

func choose(names []string) ([]benchmark, error) {
	var valid []string
	for _, b := range benchmarks {
		valid = append(valid, b.name)
	}
	var chosen []benchmark
	for _, name := range names {
		switch i := slices.Index(valid, name); {
		case name == "all":
			chosen = append(chosen, benchmarks...)
		case i >= 0:
			chosen = append(chosen, benchmarks[i])
		default:
			return nil, model.Unknown("benchmark", name, append(valid, "all"))
		}
	}
	return chosen, nil
}

func (l *lab) report(b benchmark) error {
	fmt.Printf("## %s\n\n", b.name)
	var s sheet
	if err := b.run(l, &s); err != nil {
		fmt.Println(s.String()) // as far as it got
		return err
	}
	machine, err := hardware()
	if err != nil {
		return err
	}
	s.paragraph("Measured on %s.", machine)
	if fmt.Println(s.String()); !l.write {
		return nil
	}
	page := "performance.md"
	if b.name == "published" {
		page = "real-servers.md"
	}
	return replaceBlock(filepath.Join(l.root, "docs", page), b.name, s.String())
}
