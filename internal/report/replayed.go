package report

import (
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
)

// Replayed says how the replay of a trace ended, on a real Redis or on the model.
func Replayed(r model.Replayed, trace *model.Trace, onRealRedis bool, style Style) string {
	text, where := "", "the Redis model"
	if onRealRedis {
		where = "a real Redis"
	}
	if r.Recorded {
		text = style.paragraph(faint, "", "explore does not contain this code, so it replayed the recorded commands.")
	}
	switch {
	case r.Reproduced:
		return text + style.paragraph(red, "", "reproduced on "+where+": "+rows.Escape(trace.Property)+" is violated")
	case r.Departure != "":
		return text + style.paragraph(yellow, "", "departed from the trace on "+where+": "+rows.Escape(r.Departure))
	}
	return text + style.paragraph(green, "", "not reproduced on "+where+": the schedule ran to its end without a violation")
}
