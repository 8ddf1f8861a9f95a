// Package report writes traces, results and matrices as text, for a terminal or a pull request.
// It escapes all that comes from the code under test or from a file.
package report

import (
	"cmp"
	"strings"

	"github.com/rivo/uniseg"
)

// Style says how the text looks. The zero value has no colour and 80 columns.
type Style struct {
	Colour bool
	Width  int
}

// colour is the parameter of an ANSI "select graphic rendition" sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

func (s Style) width() int { return max(cmp.Or(s.Width, 80), 40) }

func (s Style) paint(c colour, text string) string {
	if !s.Colour || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// paragraph wraps text after a label, under which the later lines hang.
func (s Style) paragraph(c colour, label, text string) string {
	var b strings.Builder
	for _, line := range wrap(text, s.width()-uniseg.StringWidth(label), "") {
		b.WriteString(label + s.paint(c, line) + "\n")
		label = pad("", uniseg.StringWidth(label))
	}
	return b.String()
}

// wrap breaks text into lines that fit the width, between words where it can. Every line but the
// first starts with the indent.
func wrap(text string, width int, indent string) []string {
	var lines []string
	line, used, fresh := "", 0, true
	newLine := func() {
		lines = append(lines, line)
		line, used, fresh = indent, len(indent), true
	}
	for word := range strings.SplitSeq(glue.Replace(text), " ") {
		word = strings.ReplaceAll(word, "\u00a0", " ")
		if !fresh && used+1+uniseg.StringWidth(word) > width {
			newLine()
		}
		if !fresh {
			line, used = line+" ", used+1
		}
		for glyphs := uniseg.NewGraphemes(word); glyphs.Next(); fresh = false {
			if !fresh && used+glyphs.Width() > width {
				newLine()
			}
			line, used = line+glyphs.Str(), used+glyphs.Width()
		}
	}
	return append(lines, line)
}

// glue keeps an arrow with its answer, and a note in one piece. Escaped text has no such spaces.
var glue = strings.NewReplacer("→ ", "→\u00a0", "in flight", "in\u00a0flight")

// gap is the spaces that bring text up to the width.
func gap(text string, width int) string {
	return strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

func pad(text string, width int) string { return text + gap(text, width) }
