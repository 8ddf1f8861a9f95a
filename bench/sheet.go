package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/cachecheck/cachecheck/internal/files"
)

// english puts commas in large numbers.
var english = message.NewPrinter(language.English)

// sheet is the Markdown that a benchmark reports.
type sheet struct{ strings.Builder }

func (s *sheet) gap() {
	if s.Len() > 0 {
		s.WriteByte('\n')
	}
}

func (s *sheet) paragraph(format string, args ...any) {
	s.gap()
	english.Fprintf(s, format+"\n", args...)
}

func (s *sheet) table(columns ...string) {
	s.gap()
	s.row(columns...)
	s.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func (s *sheet) row(cells ...string) { s.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

// target is one row of the table that ends a sheet.
type target struct {
	wanted, measured string
	met              bool
}

func (s *sheet) targets(targets ...target) {
	s.table("Target", "Measured", "Met")
	for _, t := range targets {
		s.row(t.wanted, t.measured, map[bool]string{true: "yes", false: "**no**"}[t.met])
	}
}

func code[T ~string](name T) string { return "`" + string(name) + "`" }

func count[T int | int64](n T) string { return english.Sprintf("%d", n) }

func seconds(d time.Duration) string { return english.Sprintf("%.3f s", d.Seconds()) }

func megabytes(bytes int64) string {
	if bytes == 0 {
		return "too brief"
	}
	return english.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func times(ratio float64) string {
	if ratio == 0 {
		return "-"
	}
	return english.Sprintf("%.2fx", ratio)
}

// ratio is 0 if either figure is missing.
func ratio[T time.Duration | int64](a, b T) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

func hardware() (string, error) {
	cpu, cpuErr := procField("/proc/cpuinfo", "model name")
	memory, memoryErr := procBytes("/proc/meminfo", "MemTotal")
	return fmt.Sprintf("%s, %d CPUs, %.0f GB, %s/%s, %s", cmp.Or(cpu, "an unnamed processor"), runtime.NumCPU(),
		float64(memory)/1e9, runtime.GOOS, runtime.GOARCH, runtime.Version()), errors.Join(cpuErr, memoryErr)
}

// replaceBlock puts the text between a benchmark's two markers in a Markdown file.
func replaceBlock(path, name, text string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- bench:"+name+" -->", "<!-- /bench:"+name+" -->"
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no block from %s to %s", path, begin, end)
	}
	return files.Write(path, []byte(before+begin+"\n\n"+text+"\n"+end+after))
}
