package model

import "time"

// Verdict is the answer of a check.
type Verdict string

// The verdicts.
const (
	Holds      Verdict = "holds"      // every schedule within the bounds was covered
	Sampled    Verdict = "sampled"    // a random search found nothing
	Violated   Verdict = "violated"   // a counterexample, confirmed by running the real code along it
	Incomplete Verdict = "incomplete" // no answer; Result.Reason says why
)

// Result is the outcome of a check.
type Result struct {
	Verdict Verdict
	// Scenario is the one checked, with its defaults filled in and the properties that applied.
	Scenario Scenario
	// Trace is the counterexample, or the schedule that led to an incomplete verdict, if any.
	Trace *Trace
	// Reason says why the verdict is Incomplete, and what to do about it.
	Reason string
	// Covered says which smaller bounds an incomplete search covered in full, if any.
	Covered string
	// NotExercised lists the race's own properties and faults that never applied.
	NotExercised []string

	States     int64 // distinct states visited
	Runs       int64 // schedules sampled; in an exhaustive search, runs of the real code
	Executions int64 // runs of the real code, in either search
	Elapsed    time.Duration
}

// Progress is a report from a running search.
type Progress struct {
	States  int64 // states visited, or schedules sampled
	Faults  int   // the number of faults per schedule that is being covered
	Elapsed time.Duration
}

// Replayed is the outcome of a replay. With neither Reproduced nor Departure set, the schedule ran
// to its end without the violation.
type Replayed struct {
	Reproduced bool
	// Departure names the first difference from the trace, if there was one.
	Departure string
	// Recorded says that the recorded commands were replayed, without the code.
	Recorded bool
	// Trace is what happened this time, as far as it went.
	Trace *Trace
}

// Server is a Redis that a replay keeps in step with the trace.
type Server interface {
	// Apply does to Redis what the step did: it runs the commands, moves time, or injects the
	// fault. It is given every step in order, and returns a *Difference if Redis disagrees.
	Apply(step Step) error
}

// Difference is a reply or a key that is not as the trace has it.
type Difference struct{ What string }

func (d *Difference) Error() string { return d.What }
