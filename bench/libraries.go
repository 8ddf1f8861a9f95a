package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func benchLibraries(l *lab, s *sheet) error {
	cmd := exec.CommandContext(l.ctx, "go", "test", "-json", "-count=1", "-p=1", "-parallel=1", sized(l, "./libraries/...", "./libraries/redislock"), "-long")
	cmd.Dir = filepath.Join(l.root, "examples")
	printed, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	times := map[string]map[string]time.Duration{} // by library, then by check
	for events := json.NewDecoder(bytes.NewReader(printed)); events.More(); {
		var e struct {
			Action, Package, Test string
			Elapsed               float64
		}
		if err := events.Decode(&e); err != nil {
			return err
		}
		if _, check, _ := strings.Cut(e.Test, "/"); e.Action == "pass" && check != "" && check != "page" {
			library := path.Base(e.Package)
			if times[library] == nil {
				times[library] = map[string]time.Duration{}
			}
			times[library][check] = time.Duration(e.Elapsed * float64(time.Second))
		}
	}
	var targets []target
	s.table("Library", "Checks", "Median", "Slowest", "")
	for _, library := range slices.Sorted(maps.Keys(times)) {
		checks := times[library]
		slowest := slices.MaxFunc(slices.Collect(maps.Keys(checks)), func(a, b string) int { return cmp.Compare(checks[a], checks[b]) })
		s.row(code(library), count(len(checks)), seconds(median(slices.Collect(maps.Values(checks)))), seconds(checks[slowest]), code(slowest))
		if took, ok := checks["update-then-delete_no-stale-after-write"]; ok {
			targets = append(targets, target{code(library) + ": the stale fill in under 5 s", seconds(took), took < 5*time.Second})
		}
	}
	s.targets(targets...)
	return nil
}
