// Explore checks cache strategies against races, and replays what it finds.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/engine"
	"github.com/cachecheck/cachecheck/internal/worker"
	"github.com/cachecheck/cachecheck/strategies"
)

// exitCode is an outcome that has been printed already.
type exitCode int

const (
	exitViolated   exitCode = 1
	exitUsage      exitCode = 2
	exitIncomplete exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
	if name := worker.Job(); name != "" {
		if factory, err := strategies.New(name); err == nil {
			worker.Serve(factory)
		}
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	interrupted := ctx.Err() != nil
	stop()
	code, printed := errors.AsType[exitCode](err)
	switch {
	case err == nil, printed:
	case interrupted:
		code = exitIncomplete
		fmt.Fprintln(os.Stderr, "explore: interrupted")
	default:
		code = exitUsage
		fmt.Fprintln(os.Stderr, "explore:", err)
	}
	os.Exit(int(code))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "explore",
		Short: "Find the schedules that break a Redis cache",
		Long: `Find the schedules that break a Redis cache, and replay them.

Exit codes: 0 holds or sampled, 1 violated, 2 bad usage or file, 3 incomplete.`,
		Example: `  explore list
  explore check --strategy naive --race update-then-delete --out t.json
  explore replay t.json --redis`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.AddCommand(newListCommand(), newCheckCommand(), newMatrixCommand(), newReplayCommand(), newBurstCommand())
	for _, cmd := range root.Commands() {
		completeNames(cmd)
	}
	return root
}

// builtIn returns one of our strategies as a subject. This program is its worker.
func builtIn(name string) (engine.Subject, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	factory, err := strategies.New(name)
	if err != nil {
		return engine.Subject{}, err
	}
	executable, err := os.Executable()
	return engine.Subject{Factory: factory, Launch: worker.Launch{Executable: executable, Job: name}, Strategy: name}, err
}
