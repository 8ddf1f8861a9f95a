package model

// Cell is the outcome of one strategy under one race. A baseline file keeps only the fields that
// are the same on every run.
type Cell struct {
	Strategy string  `json:"strategy"`
	Race     string  `json:"race"`
	Verdict  Verdict `json:"verdict"`
	// Property is what broke, if the verdict is Violated.
	Property string `json:"property,omitempty"`
	// Reason says why the verdict is Incomplete.
	Reason  string  `json:"-"`
	Seconds float64 `json:"-"`
	Trace   *Trace  `json:"-"`
}
