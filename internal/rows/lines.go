package rows

import (
	"cmp"
	"fmt"

	"github.com/cachecheck/cachecheck/internal/model"
)

// Kind says what a [Line] tells.
type Kind string

// The kinds of line.
const (
	Call     Kind = "call"     // a call starts
	Exchange Kind = "exchange" // a command or source call, with its answer if that was prompt
	Arrival  Kind = "arrival"  // a delayed answer or a message reaches an instance
	Return   Kind = "return"   // a call returns
	Fault    Kind = "fault"    // a fault begins or ends
	Passing  Kind = "passing"  // time passes
)

// Line is one thing that happens in a row.
type Line struct {
	Kind Kind
	// Instance is 0 for what happens to Redis or to time.
	Instance int
	Call     int
	Caller   string
	// Text is the command of an Exchange or Arrival, and a whole phrase for any other kind.
	Text string
	// Answer is what Redis or the source said.
	Answer string
	// Mishap says what a fault did to an Exchange.
	Mishap string
	// Pending says that the answer to an Exchange does not arrive in this row.
	Pending bool
	// Source says that the other party is the source, not Redis.
	Source bool
	// Count is how often a folded poll happened, or 0.
	Count int
	Site  string
}

// Phrase is the whole line, but for who does it and where.
func (l Line) Phrase() string {
	phrase := l.Text
	if l.Answer != "" {
		phrase += " → " + l.Answer
	}
	if note := l.Note(); note != "" {
		phrase += " (" + note + ")"
	}
	if l.Count > 0 {
		phrase += fmt.Sprintf(" ×%d", l.Count)
	}
	return phrase
}

// Note says why the line is not an ordinary exchange, or is "".
func (l Line) Note() string {
	switch {
	case l.Mishap != "":
		return l.Mishap
	case l.Kind == Arrival:
		return "arrives"
	case l.Pending && l.Count == 0:
		return "in flight"
	default:
		return ""
	}
}

var mishaps = map[model.MoveKind]string{
	model.Refuse:           "Redis is down",
	model.Swallow:          "Redis is down",
	model.ExecuteLoseReply: "ran, but the reply is lost",
	model.Delay:            "held up in the network",
	model.ExecuteLate:      "runs late",
	model.ExecuteFull:      "Redis is full",
	model.FailSource:       "with no effect",
	model.CommitAndFail:    "committed all the same",
	model.LoadLagging:      "from a lagging replica",
}

var faultPhrases = map[model.MoveKind]string{
	model.PauseBegins:     "pauses",
	model.PauseEnds:       "resumes",
	model.CrashStrikes:    "crashes",
	model.OutageRefuses:   "Redis goes down and refuses connections",
	model.OutageHangs:     "Redis goes down and stops answering",
	model.OutageEnds:      "Redis is back, with its data",
	model.OutageEndsEmpty: "Redis is back, empty",
	model.EvictKey:        "Redis evicts",
	model.LoseLockKey:     "Redis loses the lock",
	model.ReplicaStalls:   "the Redis replica stops following",
	model.FailOver:        "Redis fails over to the stale replica",
	model.CancelCall:      "is cancelled",
	model.SkewAhead:       "has a clock that is ahead",
	model.SkewBehind:      "has a clock that is behind",
	model.LoseMessage:     "misses the message",
}

// AllLines returns the lines of each row. A command names its caller whenever the instance's line
// before it was another caller's.
func (st *Story) AllLines() [][]Line {
	all := make([][]Line, len(st.Rows))
	latest := map[int]string{}
	for i, row := range st.Rows {
		all[i] = st.Lines(row)
		for j, line := range all[i] {
			if line.Caller == "" {
				continue
			}
			if (line.Kind == Exchange || line.Kind == Arrival) && line.Caller != latest[line.Instance] {
				all[i][j].Text = line.Caller + ": " + line.Text
			}
			latest[line.Instance] = line.Caller
		}
	}
	return all
}

// Lines says what happens in a row, in order.
func (sp *Speller) Lines(r Row) []Line {
	var lines []Line
	for _, repeat := range r.Repeats() {
		line := sp.mainLine(repeat.Row)
		line.Count = repeat.Count
		lines = append(lines, line)
	}
	if lines != nil {
		return lines
	}
	if r.Settled {
		lines = append(lines, Line{Kind: Passing, Text: "the settle time ends"})
	}
	if r.Start != nil {
		lines = append(lines, sp.mainLine(Row{Step: r.Start}))
	}
	if expired := r.Step.Expired; len(expired) == 1 {
		lines = append(lines, Line{Kind: Passing, Text: sp.Word(expired[0]) + " expires"})
	} else if len(expired) > 1 {
		lines = append(lines, Line{Kind: Passing, Text: list(sp, expired, ", ", sp.Word) + " expire"})
	}
	returns := r.Returns()
	if main := sp.mainLine(r); main.Kind != Passing || len(lines)+len(returns) == 0 {
		lines = append(lines, main)
	}
	for _, ret := range returns {
		caller := Escape(ret.Caller)
		lines = append(lines, Line{Kind: Return, Instance: ret.Instance, Call: ret.Call, Caller: caller, Text: caller + " " + sp.result(ret)})
	}
	return lines
}

func (sp *Speller) mainLine(r Row) Line {
	s := r.Step
	line := Line{Instance: s.Instance, Call: s.Call, Caller: Escape(s.Caller), Site: Escape(r.Subject().Site)}
	switch {
	case s.Kind == model.Start:
		line.Kind, line.Text = Call, line.Caller+" calls "+sp.Words(s.Words)
	case s.Kind == model.Receive && s.Outcome != "":
		line.Kind, line.Text, line.Answer = Arrival, "subscription", sp.Answer(s)
	case s.Kind == model.Receive:
		line.Kind, line.Text = Arrival, "message "+sp.Words(s.Words)
	case s.Kind == model.Deliver:
		line.Kind, line.Text, line.Answer = Arrival, sp.Request(r.Subject()), sp.Answer(s)
		line.Source = len(r.Subject().Commands) == 0
	case isRequest(s) || s.Kind == model.ExecuteLate:
		line.Kind, line.Text, line.Answer = Exchange, sp.Request(s), sp.Answer(s)
		line.Mishap, line.Pending, line.Source = mishaps[s.Kind], r.Reply == nil, len(s.Commands) == 0
		if line.Answer == "" && r.Reply != nil {
			line.Answer = sp.Answer(r.Reply)
		}
		if s.Kind == model.ExecuteLoseReply && s.Reply != "" {
			line.Mishap += ": " + sp.replies(s)
		}
	case faultPhrases[s.Kind] != "":
		line.Kind, line.Text = Fault, sp.fault(s)
	case s.Kind == model.Close:
		line.Kind, line.Text = Fault, "the strategies are closed"
	default:
		line.Kind, line.Text = Passing, "time passes"
	}
	return line
}

func (sp *Speller) fault(s *model.Step) string {
	phrase := faultPhrases[s.Kind]
	switch s.Kind {
	case model.CancelCall:
		return cmp.Or(Escape(s.Caller), "a call") + " " + phrase
	case model.PauseBegins, model.PauseEnds, model.CrashStrikes, model.SkewAhead, model.SkewBehind, model.LoseMessage:
		phrase = fmt.Sprintf("instance %d %s", s.Instance, phrase)
	}
	if len(s.Words) > 0 {
		phrase += " " + sp.Words(s.Words)
	}
	return phrase
}

func (sp *Speller) result(r model.Return) string {
	switch {
	case r.Err != "":
		return "fails: " + Escape(r.Err)
	case r.Absent:
		return "returns not found"
	case r.Value != "":
		return "returns " + sp.Word(r.Value)
	default:
		return "returns"
	}
}
