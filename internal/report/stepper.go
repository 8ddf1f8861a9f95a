package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

const (
	stepperKeys = "Enter or n: next, p: previous, a number: go there, q: quit"
	fieldWidth  = 8
)

// Step shows the trace one row at a time, with the state after it. It reads a command from each
// line of in, and ends at "q", at the end of the input, or on stepping past the last row.
func Step(in io.Reader, out io.Writer, t *model.Trace, style Style) error {
	table := newTable(rows.Tell(t), style)
	total := len(table.story.Rows)
	if total == 0 {
		return nil
	}
	text := style.paragraph(plain, "", table.story.Opening()) + style.paragraph(faint, "", stepperKeys) + table.frame(0)
	commands := bufio.NewScanner(in)
	for at := 1; ; {
		if _, err := fmt.Fprintf(out, "%s[%d/%d] > ", text, at, total); err != nil {
			return err
		}
		if !commands.Scan() {
			_, _ = fmt.Fprintln(out) // ends the prompt's line
			return commands.Err()
		}
		next, known := destination(strings.ToLower(strings.TrimSpace(commands.Text())), at, total)
		switch {
		case !known:
			text = style.paragraph(yellow, "", fmt.Sprintf("Steps: 1 to %d. %s", total, stepperKeys))
		case next > total:
			return nil
		default:
			at, text = next, table.frame(next-1)
		}
	}
}

// destination is the step that a command leads to; past the last one, to quit.
func destination(command string, at, total int) (next int, known bool) {
	switch command {
	case "", "n", "next":
		return at + 1, true
	case "p", "prev", "previous", "b", "back":
		return max(at-1, 1), true
	case "q", "quit":
		return total + 1, true
	}
	n, err := strconv.Atoi(command)
	return n, err == nil && n >= 1 && n <= total
}

// frame shows row i, the code behind it, and the state after it.
func (t *table) frame(i int) string {
	var b strings.Builder
	b.WriteString("\n" + t.header() + t.row(i) + "\n")
	field := func(c colour, name, text string) {
		if text != "" {
			b.WriteString(t.style.paragraph(c, "  "+pad(name, fieldWidth), text))
		}
	}
	code := t.story.Code(t.story.Rows[i])
	field(plain, "code", strings.TrimSpace(code.Site+"  "+code.Source))
	for j, line := range code.Script {
		indent := min(len(line)-len(strings.TrimLeft(line, " ")), 16)
		field(faint, pad(onFirst(j, "script"), fieldWidth+indent), line)
	}
	keys, sourceRows := t.story.StateAfter(i)
	for _, part := range []struct {
		name    string
		entries []rows.Entry
	}{{"Redis", keys}, {"source", sourceRows}} {
		if len(part.entries) == 0 {
			field(faint, part.name, "empty")
		}
		for j, entry := range part.entries {
			if entry.Change == "" {
				field(plain, onFirst(j, part.name), entry.String())
			} else {
				field(yellow, onFirst(j, part.name), entry.String()+" ← "+entry.Change)
			}
		}
	}
	if i == len(t.lines)-1 {
		b.WriteString(t.ending())
	}
	return b.String()
}

func onFirst(i int, text string) string {
	if i > 0 {
		return ""
	}
	return text
}
