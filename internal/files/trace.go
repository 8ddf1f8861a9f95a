package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/cachecheck/cachecheck/internal/model"
)

const traceFormat = "cachecheck-trace"

// traceFile is a trace as it stands in a file.
type traceFile struct {
	header
	model.Trace
	Scenario scenario `json:"scenario"`
	// Steps are decoded one by one, so that an error can say which. encode writes them itself.
	Steps []json.RawMessage `json:"steps,omitempty"`
}

// WriteTrace saves a trace. The same trace always gives the same bytes.
func WriteTrace(path string, t *model.Trace) error {
	text, err := encodeTrace(t)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return Write(path, text)
}

func encodeTrace(t *model.Trace) ([]byte, error) {
	head := traceFile{header: header{traceFormat, version}, Trace: *t, Scenario: scenarioOf(t.Scenario)}
	return encode(head, "steps", each(t.Steps, stepOf))
}

// ReadTrace opens a trace file, and fills in the defaults of its scenario.
func ReadTrace(path string) (*model.Trace, error) { return readFile(path, decodeTrace) }

func decodeTrace(r io.Reader) (*model.Trace, error) {
	file, err := decode[traceFile](r, traceFormat)
	if err != nil {
		return nil, err
	}
	t := &file.Trace
	if t.Scenario, err = model.Complete(file.Scenario.model()); err != nil {
		return nil, err
	}
	if len(file.Steps) == 0 {
		return nil, errors.New("the trace has no steps")
	}
	var previous model.Step
	for i, raw := range file.Steps {
		s, err := decodeStep(raw)
		if err == nil {
			err = checkStep(s, previous, t.Scenario)
		}
		if err != nil {
			return nil, fmt.Errorf(`entry %d of "steps": %w`, i+1, err)
		}
		t.Steps, previous = append(t.Steps, s), s
	}
	return t, nil
}

func decodeStep(raw []byte) (model.Step, error) {
	const unset = math.MaxUint8
	s := step{Step: model.Step{Move: model.Move{Kind: unset}}}
	if err := strictDecoder(raw).Decode(&s); err != nil {
		return model.Step{}, err
	}
	if s.Kind == unset {
		return model.Step{}, errors.New(`it has no "kind"`)
	}
	return s.model(), nil
}

func strictDecoder(data []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt field must not quietly take its default
	return decoder
}

func checkStep(s, previous model.Step, sc model.Scenario) error {
	// Besides the callers, each instance may warm each row and probe it.
	rows := sc.Keys * max(sc.Tenants, 1) * max(sc.Identities, 1)
	calls := sc.Callers() + 2*rows*sc.Instances
	problems := []error{
		inRange("instance", s.Instance, sc.Instances),
		inRange("call", s.Call, calls),
		inRange("op", s.Op, math.MaxInt32),
		inRange("index", s.Index, int(model.MaxDuration)),
	}
	for _, r := range s.Returns {
		problems = append(problems, inRange("returning instance", r.Instance, sc.Instances), inRange("returning call", r.Call, calls))
	}
	if s.At < previous.At {
		problems = append(problems, fmt.Errorf("time goes backwards, from %v to %v", previous.At, s.At))
	}
	if slices.ContainsFunc(s.Commands, func(command []model.Text) bool { return len(command) == 0 }) {
		problems = append(problems, errors.New("a command has no words"))
	}
	return cmp.Or(problems...)
}

func inRange(name string, n, most int) error {
	if n < 0 || n > most {
		return fmt.Errorf("the %s is %d, but must be from 0 to %d", name, n, most)
	}
	return nil
}
