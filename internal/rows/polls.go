package rows

import (
	"strings"

	"github.com/cachecheck/cachecheck/internal/model"
)

// poll is what two rows have in common when one repeats the other.
type poll struct {
	kind           model.MoveKind
	instance, call int
	commands       string
	reply, outcome model.Text
}

func pollOf(r Row) poll {
	var commands strings.Builder
	for _, command := range r.Subject().Commands {
		for _, word := range command {
			commands.WriteString(string(word))
			commands.WriteByte(0)
		}
	}
	s := r.Step
	return poll{s.Kind, s.Instance, s.Call, commands.String(), s.Reply, s.Outcome}
}

// Subject is the step that says what was asked: the request, if the row is its delayed answer.
func (r Row) Subject() *model.Step {
	if r.Request != nil {
		return r.Request
	}
	return r.Step
}

// isIdle says whether the row is a command, or its answer, that changes nothing.
func isIdle(r Row) bool {
	s := r.Step
	ordinary := s.Kind == model.Execute || s.Kind == model.Deliver || s.Kind == model.Refuse || s.Kind == model.Swallow
	return ordinary && len(r.Subject().Commands) > 0 && s.State == nil && len(s.Subscribers) == 0 &&
		r.Start == nil && len(r.Returns()) == 0
}

// foldPolls turns each stretch of idle rows that repeat as time passes into one row.
func foldPolls(rows []Row) []Row {
	if len(rows) < 3 {
		return rows
	}
	last := len(rows) - 1
	folded := make([]Row, 0, len(rows))
	for i := 0; i < last; {
		end := i
		for end < last && isIdle(rows[end]) {
			end++
		}
		if end-i < 2 {
			folded = append(folded, rows[i])
			i++
			continue
		}
		folded = appendIdle(folded, rows[i:end])
		i = end
	}
	return append(folded, rows[last])
}

// appendIdle appends a run of idle rows. One that the run never repeats keeps its own row.
func appendIdle(folded, run []Row) []Row {
	polls := make([]poll, len(run))
	count := map[poll]int{}
	for i, row := range run {
		polls[i] = pollOf(row)
		count[polls[i]]++
	}
	for i := 0; i < len(run); {
		end := i + 1
		for end < len(run) && count[polls[i]] > 1 && count[polls[end]] > 1 {
			end++
		}
		if run[end-1].Step.At > run[i].Step.At {
			folded = append(folded, Row{Step: run[i].Step, State: run[i].State, Polls: run[i:end]})
		} else {
			folded = append(folded, run[i:end]...)
		}
		i = end
	}
	return folded
}

// Repeat is one command in a row of polls.
type Repeat struct {
	Row   Row // the first time
	Count int
}

// Repeats lists the distinct commands of a row of polls, in the order of their first appearance.
func (r Row) Repeats() []Repeat {
	var repeats []Repeat
	place := map[poll]int{}
	asked := map[*model.Step]bool{}
	for _, row := range r.Polls {
		if asked[row.Subject()] {
			continue // the delayed answer to a command that is already counted
		}
		asked[row.Step] = true
		p := pollOf(row)
		if _, seen := place[p]; !seen {
			place[p] = len(repeats)
			repeats = append(repeats, Repeat{Row: row})
		}
		repeats[place[p]].Count++
	}
	return repeats
}

// Last is the row's latest step.
func (r Row) Last() *model.Step {
	if n := len(r.Polls); n > 0 {
		return r.Polls[n-1].Step
	}
	return r.Step
}
