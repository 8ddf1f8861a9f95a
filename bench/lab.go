package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

type settings struct {
	runs         int
	small, write bool
}

// lab is what the benchmarks share: a temporary folder, with explore built in it.
type lab struct {
	settings
	ctx                context.Context
	root, dir, explore string
	violated           []model.Cell // see violatedCells
}

func newLab(ctx context.Context, s settings) (*lab, error) {
	dir, err := os.MkdirTemp("", "cachecheck-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{settings: s, ctx: ctx, dir: dir, explore: filepath.Join(dir, "explore")}
	if l.root, err = l.tool("", "go", "list", "-f", "{{.Root}}", "github.com/cachecheck/cachecheck/cmd/explore"); err == nil {
		_, err = l.tool(l.root, "go", "build", "-o", l.explore, "./cmd/explore")
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (l *lab) close() error { return os.RemoveAll(l.dir) }

// tool runs a program that is not being measured, and returns what it printed.
func (l *lab) tool(dir, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(l.ctx, name, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// sized picks the real size of some work, or the one for -small.
func sized[T int | string](l *lab, full, small T) T {
	if l.small {
		return small
	}
	return full
}

// outcome is what a checker found, and what that cost. The names are those of explore check --json.
type outcome struct {
	Verdict      model.Verdict
	Reason       string
	States, Runs int64
	cost
}

// check runs explore check so many times, with flags that are separated by spaces.
func (l *lab) check(runs int, watch watching, flags string) (outcome, error) {
	var o outcome
	printed, c, err := l.measure(runs, watch, l.explore, strings.Fields("check --json "+flags)...)
	if err != nil {
		return o, err
	}
	o.cost = c
	return o, json.Unmarshal(printed, &o)
}

// verdict words the verdict for a table.
func (o outcome) verdict() string {
	if cause, _, _ := strings.Cut(o.Reason, ";"); cause != "" {
		return code(o.Verdict) + ": " + cause
	}
	return code(o.Verdict)
}
