package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/page"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/realredis"
)

type replayFlags struct {
	step, redis, mermaid, asJSON bool
	url, html                    string
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Run a saved schedule again, and show it",
		Long: `Run the strategy's real code along a saved schedule. For code that explore does
not contain, replay the recorded commands instead.

Exit codes: 1 if the violation reproduces, 0 if the schedule runs to its end
without it, 3 if the code or Redis departs from the trace.`,
		Example: `  explore replay t.json --redis
  explore replay t.json --step
  explore replay t.json --html t.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trace, err := files.ReadTrace(args[0])
			if err != nil {
				return err
			}
			if f.redis = f.redis || cmd.Flags().Changed("redis-url"); f.html != "" {
				if err := page.WriteTrace(f.html, trace); err != nil {
					return err
				}
			}
			replayed, err := f.replay(cmd.Context(), trace)
			if err == nil {
				err = f.print(cmd, trace, replayed)
			}
			switch {
			case err != nil:
				return err
			case replayed.Reproduced:
				return exitViolated
			case replayed.Departure != "":
				return exitIncomplete
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.redis, "redis", false, "replay against a private redis-server")
	flags.StringVar(&f.url, "redis-url", "", "replay against the empty database at this `URL`")
	flags.BoolVar(&f.step, "step", false, "step through it, forwards and backwards")
	flags.BoolVar(&f.mermaid, "mermaid", false, "print a sequence diagram for a pull request")
	flags.StringVar(&f.html, "html", "", "also draw it as a page in `FILE`")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	cmd.MarkFlagsMutuallyExclusive("redis", "redis-url")
	cmd.MarkFlagsMutuallyExclusive("step", "mermaid", "json")
	return cmd
}

func (f *replayFlags) replay(ctx context.Context, trace *model.Trace) (_ model.Replayed, err error) {
	var server model.Server
	if f.redis {
		opened, openErr := realredis.Open(ctx, f.url)
		if openErr != nil {
			return model.Replayed{}, openErr
		}
		defer func() { err = errors.Join(err, opened.Close()) }()
		server = opened
	}
	subject, unknownStrategy := builtIn(trace.Strategy)
	checked, unknownProperty := properties.OfTrace(trace)
	if unknownStrategy != nil {
		return engine.ReplayRecorded(trace, server)
	}
	if unknownProperty != nil {
		return model.Replayed{}, unknownProperty
	}
	return engine.Replay(ctx, subject, trace, engine.ReplayOptions{Properties: checked, Server: server})
}

type replayJSON struct {
	Reproduced bool   `json:"reproduced"`
	Property   string `json:"property"`
	Steps      int    `json:"steps"`
	Recorded   bool   `json:"recorded"`
	Departure  string `json:"departure,omitempty"`
}

func (f *replayFlags) print(cmd *cobra.Command, trace *model.Trace, r model.Replayed) error {
	out := cmd.OutOrStdout()
	switch {
	case f.asJSON:
		return json.NewEncoder(out).Encode(replayJSON{r.Reproduced, trace.Property, report.Steps(trace), r.Recorded, r.Departure})
	case f.mermaid:
		fmt.Fprint(out, report.Mermaid(trace))
		out = cmd.ErrOrStderr()
	case f.step:
		if err := stepThrough(cmd, trace); err != nil {
			return err
		}
	case r.Departure == "":
		fmt.Fprintln(out, report.Trace(r.Trace, style()))
	default:
		fmt.Fprintln(out, report.Trace(trace, style()))
	}
	_, err := fmt.Fprint(out, report.Replayed(r, trace, f.redis, style()))
	return err
}

// stepThrough ends on Ctrl-C too, which a read from the terminal does not.
func stepThrough(cmd *cobra.Command, trace *model.Trace) error {
	done := make(chan error, 1)
	go func() { done <- report.Step(cmd.InOrStdin(), cmd.OutOrStdout(), trace, style()) }()
	select {
	case err := <-done:
		return err
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	}
}
