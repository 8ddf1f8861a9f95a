package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
)

func newCheckCommand() *cobra.Command {
	var (
		bounds        boundsFlags
		strategy, out string
		asJSON        bool
	)
	cmd := &cobra.Command{
		Use:   "check --strategy S --race R",
		Short: "Search one strategy's schedules under one race",
		Example: `  explore check --strategy naive --race update-then-delete --out t.json
  explore check --strategy lease --race leader-pause --property monotonic-reads
  explore check --strategy fenced --race eviction --faults evict=1,crash=1
  explore check --strategy lease --race lost-lock --readers 50 --search random`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			subject, err := builtIn(strategy)
			if err != nil {
				return err
			}
			scenario, named, err := bounds.scenario(cmd.Flags())
			if err != nil {
				return err
			}
			result, err := checkWithProgress(cmd, subject, scenario, named)
			if err != nil {
				return err
			}
			// A trace that cannot be saved is still printed.
			var saveErr error
			if result.Trace == nil {
				out = ""
			} else if out != "" {
				if saveErr = files.WriteTrace(out, result.Trace); saveErr != nil {
					out = ""
				}
			}
			if err := errors.Join(saveErr, printResult(cmd, result, out, asJSON)); err != nil {
				return err
			}
			return verdictCode(result.Verdict)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&strategy, "strategy", "", "the strategy `S`, from explore list")
	bounds.define(flags)
	flags.StringVar(&out, "out", "", "save a failing schedule as the file `TRACE`")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func checkWithProgress(cmd *cobra.Command, subject engine.Subject, scenario model.Scenario, named []model.Property) (model.Result, error) {
	unit := "states"
	if scenario.Search.Random {
		unit = "schedules"
	}
	bar := newProgress(-1, progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit))
	defer bar.Finish() //nolint:errcheck // only a display
	return engine.Check(cmd.Context(), subject, scenario, named, engine.Options{Progress: func(p model.Progress) {
		if p.Elapsed > time.Second/2 {
			if !scenario.Search.Random {
				bar.Describe(fmt.Sprintf("faults reached: %d", p.Faults))
			}
			_ = bar.Set64(p.States)
		}
	}})
}

func verdictCode(verdict model.Verdict) error {
	switch verdict {
	case model.Violated:
		return exitViolated
	case model.Incomplete:
		return exitIncomplete
	default:
		return nil
	}
}

type checkJSON struct {
	Verdict      model.Verdict `json:"verdict"`
	Property     string        `json:"property"`
	Steps        int           `json:"steps"`
	States       int64         `json:"states"`
	Runs         int64         `json:"runs"`
	Seconds      float64       `json:"seconds"`
	Message      model.Text    `json:"message,omitempty"`
	Reason       string        `json:"reason,omitempty"`
	Covered      string        `json:"covered,omitempty"`
	NotExercised []string      `json:"notExercised,omitempty"`
}

func printResult(cmd *cobra.Command, r model.Result, saved string, asJSON bool) error {
	if asJSON {
		j := checkJSON{
			Verdict: r.Verdict, States: r.States, Runs: r.Runs, Seconds: r.Elapsed.Seconds(),
			Reason: r.Reason, Covered: r.Covered, NotExercised: r.NotExercised,
		}
		if r.Trace != nil {
			j.Property, j.Message, j.Steps = r.Trace.Property, r.Trace.Message, report.Steps(r.Trace)
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(j)
	}
	text := report.Result(r, style())
	if saved != "" {
		text += "\nReplay it, on the model or on a real Redis:\n  explore replay " + shellWord(saved) + "\n  explore replay " + shellWord(saved) + " --redis\n"
	} else if r.Trace != nil {
		text += "\nTo replay it, add --out t.json, then run:\n  explore replay t.json\n"
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

var plainWord = regexp.MustCompile(`^[\w./][\w./+=-]*$`)

// shellWord quotes a path so that it can be pasted into a shell.
func shellWord(path string) string {
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
