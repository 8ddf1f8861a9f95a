// Package page writes traces and matrices as self-contained HTML pages. Go decides what is drawn
// where; the page's script only places it, always as text.
package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/cachecheck/cachecheck/internal/files"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styles string
	//go:embed diagram.js
	diagramScript string
	//go:embed page.js
	pageScript string
)

// document is what the template shows.
type document struct {
	Title     string
	Matrix    *matrix // nil on the page of one trace
	Timelines []timeline

	Styles     template.CSS
	Script     template.JS
	ScriptHash string
}

// WriteTrace saves a trace as a timeline that can be stepped through.
func WriteTrace(path string, t *model.Trace) error {
	view := newTimeline(t)
	return write(path, document{Title: view.Title, Timelines: []timeline{view}})
}

// WriteMatrix saves a table of verdicts, in which each cell with a trace opens its timeline.
func WriteMatrix(path string, cells []model.Cell) error {
	grid := rows.NewGrid(cells)
	doc := document{Title: "Strategies and races", Matrix: &matrix{Tally: grid.Tally()}}
	for _, strategy := range grid.Strategies {
		doc.Matrix.Strategies = append(doc.Matrix.Strategies, rows.Escape(strategy))
	}
	for _, race := range grid.Races {
		row := matrixRow{Race: rows.Escape(race)}
		for _, strategy := range grid.Strategies {
			c := grid.At(strategy, race)
			cell := matrixCell{Verdict: c.Verdict, Mark: grid.Mark(c), Label: rows.Outcome(c)}
			if c.Trace != nil && len(c.Trace.Steps) > 0 {
				view := newTimeline(c.Trace)
				view.Message = cmp.Or(view.Message, rows.Escape(c.Reason))
				doc.Timelines = append(doc.Timelines, view)
				cell.Timeline = len(doc.Timelines)
			}
			row.Cells = append(row.Cells, cell)
		}
		doc.Matrix.Rows = append(doc.Matrix.Rows, row)
	}
	doc.Matrix.Legend, doc.Matrix.Reasons = grid.Legend(), grid.Reasons()
	return write(path, doc)
}

type matrix struct {
	Strategies []string
	Rows       []matrixRow
	Legend     []rows.Meaning
	Reasons    []string
	Tally      string
}

type matrixRow struct {
	Race  string
	Cells []matrixCell
}

type matrixCell struct {
	Verdict     model.Verdict
	Mark, Label string
	Timeline    int // counts from 1; 0 for none
}

func write(path string, doc document) error {
	// A browser hashes the script with its line ends normalised, whatever git did to our source.
	script := strings.ReplaceAll(diagramScript+pageScript, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	doc.Styles, doc.Script, doc.ScriptHash = template.CSS(styles), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])
	var page bytes.Buffer
	if err := template.Must(template.New("page").Parse(markup)).Execute(&page, doc); err != nil {
		return err
	}
	return files.Write(path, page.Bytes())
}
