package report

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/cachecheck/cachecheck/internal/rows"
)

const (
	border = "│ "
	// The narrowest column that is worth having, and the narrowest beside a column of sites.
	narrowestColumn = 20
	roomyColumn     = 26
	// spillRoom is what the last instance is left when there are too many for columns.
	spillRoom = 36
)

// table lays out the rows of a story. While they fit, instances have columns of their own. Beyond
// that they have narrow lanes, and a row's text runs across the lanes to its right.
type table struct {
	style Style
	story *rows.Story
	lines [][]rows.Line // by row

	numberWidth, timeWidth int
	bodyWidth              int
	pitch                  int  // from one instance to the next
	spills                 bool // text runs past its own lane
	siteColumn             bool
}

func newTable(story *rows.Story, style Style) *table {
	t := &table{style: style, story: story, lines: story.AllLines(), numberWidth: len(strconv.Itoa(len(story.Rows))), timeWidth: len("time")}
	for _, row := range story.Rows {
		for _, at := range t.times(row) {
			t.timeWidth = max(t.timeWidth, uniseg.StringWidth(at))
		}
	}
	siteWidth := t.shortenSites()
	n := max(len(story.Instances), 1)
	t.bodyWidth = max(t.style.width()-t.numberWidth-t.timeWidth-3, narrowestColumn)
	if t.siteColumn = siteWidth > 0 && (t.bodyWidth-siteWidth)/n >= roomyColumn; t.siteColumn {
		t.bodyWidth -= siteWidth
	}
	t.pitch = t.bodyWidth / n
	if t.spills = t.pitch < narrowestColumn; t.spills {
		t.pitch = max(t.bodyWidth-spillRoom, 0) / (n - 1)
	}
	return t
}

// shortenSites drops each site's folder unless two files share a name, and returns the widest.
func (t *table) shortenSites() (width int) {
	folders := map[string]string{}
	ambiguous := false
	for _, line := range slices.Concat(t.lines...) {
		folder, name := path.Split(line.Site)
		name, _, _ = strings.Cut(name, ":")
		if other, seen := folders[name]; seen && other != folder {
			ambiguous = true
		}
		folders[name] = folder
	}
	for _, lines := range t.lines {
		for i := range lines {
			if !ambiguous {
				_, lines[i].Site = path.Split(lines[i].Site)
			}
			width = max(width, uniseg.StringWidth(lines[i].Site))
		}
	}
	return width
}

func (t *table) times(row rows.Row) []string {
	times := []string{t.story.Time(row.Step.At)}
	if row.Polls != nil {
		times = append(times, "…"+t.story.Time(row.Last().At))
	}
	return times
}

// labelled says that the header cannot name the lanes, so each line names its own.
func (t *table) labelled() bool {
	return t.spills && t.pitch < len(strconv.Itoa(slices.Max(t.story.Instances)))+3
}

func (t *table) header() string {
	var titles string
	for _, instance := range t.story.Instances {
		title := fmt.Sprintf("%sinstance %d", border, instance)
		if uniseg.StringWidth(title) >= t.pitch {
			title = fmt.Sprintf("│i%d", instance)
		}
		titles += pad(title, t.pitch)
	}
	if t.labelled() {
		titles = border + rows.Count(len(t.story.Instances), "instance")
	}
	return t.style.paint(bold, strings.TrimRight(t.gutter("#", "time")+titles, " ")) + "\n"
}

func (t *table) gutter(number, at string) string {
	return gap(number, t.numberWidth) + number + "  " + gap(at, t.timeWidth) + at + " "
}

// row returns the text of row i.
func (t *table) row(i int) string {
	var body []string
	for _, line := range t.lines[i] {
		body = append(body, t.place(line, t.colourOf(line, i))...)
	}
	times := t.times(t.story.Rows[i])
	if len(body) < len(times) {
		body = append(body, t.lanes(len(t.story.Instances), false))
	}
	var b strings.Builder
	for j, text := range body {
		var number, at string
		if j == 0 {
			number = strconv.Itoa(i + 1)
		}
		if j < len(times) {
			at = times[j]
		}
		b.WriteString(strings.TrimRight(t.gutter(number, at)+text, " ") + "\n")
	}
	return b.String()
}

func (t *table) colourOf(line rows.Line, row int) colour {
	switch {
	case row == len(t.lines)-1 && t.story.Trace.Property != "":
		return red
	case line.Kind == rows.Fault || line.Mishap != "":
		return yellow
	case line.Kind == rows.Call || line.Kind == rows.Return:
		return cyan
	case line.Count > 0:
		return faint
	default:
		return plain
	}
}

// lanes draws the borders of n idle instances.
func (t *table) lanes(n int, padLast bool) string {
	if t.pitch == 0 {
		return ""
	}
	lanes := strings.Repeat(pad("│", t.pitch), n)
	if !padLast {
		lanes = strings.TrimRight(lanes, " ")
	}
	return t.style.paint(faint, lanes)
}

// place wraps a line into its instance's column, and returns the table's lines right of the gutter.
func (t *table) place(line rows.Line, c colour) []string {
	lane, inLane := slices.BinarySearch(t.story.Instances, line.Instance)
	if !inLane {
		return t.across(line.Phrase(), c)
	}
	phrase, width, after := line.Phrase(), t.pitch-3, len(t.story.Instances)-lane-1
	if t.spills {
		width, after = t.bodyWidth-lane*t.pitch-3, 0
	}
	if t.labelled() {
		phrase = fmt.Sprintf("i%d %s", line.Instance, phrase)
	}
	var placed []string
	cells := t.cells(phrase, line.Site, width, c)
	for i, cell := range cells {
		site := t.siteColumn && i == 0 && line.Site != ""
		text := t.lanes(lane, true) + t.style.paint(faint, border) + cell + t.lanes(after, site)
		if site {
			text += t.style.paint(faint, line.Site)
		}
		placed = append(placed, text)
	}
	return placed
}

// cells wraps and paints a phrase, and pads it to the width and a space. Its site follows it at the
// right edge, if sites have no column.
func (t *table) cells(phrase, site string, width int, c colour) []string {
	texts := wrap(phrase, width, "  ")
	sites := make([]string, len(texts))
	if last := len(texts) - 1; !t.siteColumn && site != "" {
		if gap(texts[last]+site, width) != "" {
			sites = sites[:last]
		}
		sites = append(sites, wrap(site, width, "")...)
		texts = append(texts, make([]string, len(sites)-len(texts))...)
	}
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = t.style.paint(c, text) + gap(text+sites[i], width) + t.style.paint(faint, sites[i]) + " "
	}
	return cells
}

// across draws what happens to Redis or to time as a rule over all the columns.
func (t *table) across(phrase string, c colour) []string {
	var placed []string
	for _, text := range wrap(phrase, t.bodyWidth-6, "") {
		rule := strings.Repeat("─", len(gap(text, t.bodyWidth-5)))
		placed = append(placed, t.style.paint(faint, "├── ")+t.style.paint(c, text)+" "+t.style.paint(faint, rule))
	}
	return placed
}
