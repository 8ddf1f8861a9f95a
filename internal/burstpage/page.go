// Package burstpage draws a set of bursts as one self-contained HTML page.
package burstpage

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"

	"github.com/cachecheck/cachecheck/internal/burstplan"
	"github.com/cachecheck/cachecheck/internal/files"
)

//go:embed page.html
var source string

// view is what the template draws. Every length is a percentage of its chart.
type view struct {
	Report  burstplan.Report
	Groups  []group
	Spreads []histogram
	Keys    int
}

// group is one strategy, with a row for each number of instances.
type group struct {
	Strategy string
	Rows     []row
}

type row struct {
	Run                  burstplan.Run
	Loads, P50, P95, P99 float64
}

type histogram struct {
	Title            string
	Busiest, Seconds int
	Columns          []column
}

type column struct {
	Second, Keys        int
	X, Y, Width, Height float64
	Middle              float64
}

// Write creates or replaces the page at path, atomically.
func Write(path string, report burstplan.Report) error {
	var html bytes.Buffer
	v := view{Report: report, Groups: groups(report.Runs), Spreads: histograms(report.Spread), Keys: burstplan.SpreadKeys}
	if err := template.Must(template.New("page").Parse(source)).Execute(&html, v); err != nil {
		return err
	}
	return files.Write(path, html.Bytes())
}

func percent[N ~int | ~float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(int(10000*float64(part)/float64(whole))) / 100
}

func groups(runs []burstplan.Run) []group {
	var mostLoads int
	var slowest burstplan.Millis
	for _, run := range runs {
		mostLoads, slowest = max(mostLoads, run.Loads), max(slowest, run.P99)
	}
	var all []group
	for i, run := range runs {
		if i == 0 || run.Strategy != runs[i-1].Strategy {
			all = append(all, group{Strategy: run.Strategy})
		}
		last := &all[len(all)-1]
		last.Rows = append(last.Rows, row{
			run, percent(run.Loads, mostLoads), percent(run.P50, slowest), percent(run.P95, slowest), percent(run.P99, slowest),
		})
	}
	return all
}

// histograms returns two charts with the same scales.
func histograms(spread *burstplan.Spread) []histogram {
	if spread == nil || len(spread.Plain) == 0 || len(spread.Jittered) == 0 {
		return nil
	}
	tallest := slices.Max(slices.Concat(spread.Plain, spread.Jittered))
	width := percent(1, max(len(spread.Plain), len(spread.Jittered)))
	draw := func(title string, perSecond []int) histogram {
		h := histogram{Title: title, Busiest: slices.Max(perSecond), Seconds: len(perSecond)}
		for second, keys := range perSecond {
			x, height := float64(second)*width, percent(keys, tallest)
			h.Columns = append(h.Columns, column{
				Second: second, Keys: keys, X: x + width/10, Y: 100 - height, Width: width * 0.8, Height: height,
				Middle: x + width/2,
			})
		}
		return h
	}
	return []histogram{
		draw("No jitter", spread.Plain),
		draw(fmt.Sprintf("%.0f%% jitter", 100*burstplan.SpreadJitter), spread.Jittered),
	}
}
