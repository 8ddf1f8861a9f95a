// Package rows folds the steps of a trace into the rows that people read, and words them. The
// terminal table, the stepper, the Mermaid diagram and the page all show these same rows.
package rows

import (
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Row is one or more steps that read as one.
type Row struct {
	// Step is the step that the row is about; in a row of polls, the first.
	Step *model.Step
	// Start is the start of the call, if Step is its first request and followed at once.
	Start *model.Step
	// Reply is the delivery of the answer to Step, if it was prompt.
	Reply *model.Step
	// Request is the step that Step answers, if Step is the delivery of a delayed answer.
	Request *model.Step
	// State is Redis and the source after the row.
	State *model.Snapshot
	// Settled marks the first probe after the settle time.
	Settled bool
	// Polls are the idle rows that this one stands for.
	Polls []Row
}

// Returns lists the calls that return in the row.
func (r Row) Returns() []model.Return {
	if r.Reply == nil {
		return r.Step.Returns
	}
	return slices.Concat(r.Step.Returns, r.Reply.Returns)
}

// lookahead bounds the distance between two steps that share a row, which keeps Fold linear.
const lookahead = 64

// Fold returns the rows of a trace. The last row holds the last step.
func Fold(t *model.Trace) []Row {
	steps := t.Steps[setupLength(t):]
	return foldPolls(joinStarts(joinReplies(steps, initialState(t))))
}

// setupLength is the number of steps before the first row. A failure in the set-up is shown whole.
func setupLength(t *model.Trace) int {
	return max(0, slices.IndexFunc(t.Steps, func(s model.Step) bool { return !s.Setup }))
}

func initialState(t *model.Trace) *model.Snapshot {
	for i := min(max(setupLength(t), 1), len(t.Steps)) - 1; i >= 0; i-- {
		if t.Steps[i].State != nil {
			return t.Steps[i].State
		}
	}
	return &model.Snapshot{}
}

// operation is what a request and its reply have in common.
type operation struct{ instance, call, op int }

func operationOf(s *model.Step) operation { return operation{s.Instance, s.Call, s.Op} }

// isRequest says whether the step is a command or a source call on its way out of an instance.
func isRequest(s *model.Step) bool {
	switch s.Kind {
	case model.Execute, model.Refuse, model.Swallow, model.ExecuteLoseReply, model.Delay,
		model.ExecuteFull, model.FailSource, model.CommitAndFail, model.LoadLagging:
		return true
	default:
		return false
	}
}

func joinReplies(steps []model.Step, state *model.Snapshot) []Row {
	rows := make([]Row, 0, len(steps)/2+1)
	joined := make([]bool, len(steps))
	unanswered := map[operation]*model.Step{}
	settled := false
	for i := range steps {
		s := &steps[i]
		if s.State != nil {
			state = s.State
		}
		settled = settled || s.Kind == model.Settle
		if joined[i] || isSilent(s) && i < len(steps)-1 {
			continue
		}
		row := Row{Step: s, State: state}
		switch {
		case s.Kind == model.Start:
			row.Settled, settled = settled, false
		case s.Kind == model.Deliver:
			row.Request = unanswered[operationOf(s)]
		case isRequest(s):
			if j := promptReply(steps, joined, i); j > 0 {
				row.Reply, joined[j] = &steps[j], true
			} else {
				unanswered[operationOf(s)] = s
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func isSilent(s *model.Step) bool {
	passesTime := s.Kind == model.Tick || s.Kind == model.Probing || s.Kind == model.Settle
	return passesTime && len(s.Expired) == 0 && len(s.Returns) == 0
}

// promptReply finds the delivery that can join the request steps[i], or returns 0.
func promptReply(steps []model.Step, joined []bool, i int) int {
	request := &steps[i]
	passed, passedStart := false, false
	for j := i + 1; j < min(len(steps), i+lookahead); j++ {
		s := &steps[j]
		switch {
		case joined[j]:
			continue
		case s.Kind == model.Deliver && s.At == request.At && operationOf(s) == operationOf(request):
			// A return must not seem to precede a start that it followed, and the last step stays last.
			if passedStart && len(s.Returns) > 0 || passed && j == len(steps)-1 {
				return 0
			}
			return j
		case matters(s, request):
			return 0
		}
		passed, passedStart = true, passedStart || s.Kind == model.Start
	}
	return 0
}

// matters says whether a reader would be misled if a step of the call behind to moved past s.
func matters(s, to *model.Step) bool {
	switch {
	case s.At != to.At || s.State != nil || len(s.Returns) > 0:
		return true
	case s.Kind == model.Start || s.Kind == model.Deliver:
		return s.Instance == to.Instance // callers in one instance share its memory
	default:
		return s.Kind != model.Execute && s.Kind != model.Refuse
	}
}

func joinStarts(rows []Row) []Row {
	kept := rows[:0]
	for i, row := range rows {
		if next := firstRequest(row, rows[i+1:]); next != nil {
			next.Start, next.Settled = row.Step, row.Settled
		} else {
			kept = append(kept, row)
		}
	}
	return kept
}

// firstRequest finds, among the rows that follow a call's start, the one that the start can join.
func firstRequest(row Row, following []Row) *Row {
	start := row.Step
	if start.Kind != model.Start || len(start.Returns) > 0 {
		return nil
	}
	for j := range min(len(following), lookahead) {
		next := &following[j]
		s := next.Step
		if isRequest(s) && s.At == start.At && s.Instance == start.Instance && s.Call == start.Call && next.Start == nil {
			return next
		}
		if matters(s, start) || next.Reply != nil && matters(next.Reply, start) {
			return nil
		}
	}
	return nil
}
