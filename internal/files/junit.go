package files

import (
	"encoding/xml"
	"fmt"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/report"
	"github.com/cachecheck/cachecheck/internal/rows"
)

type junitReport struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",cdata"`
}

// WriteJUnit saves a matrix as JUnit XML, a test case for each cell. With a baseline, a cell fails
// if it differs from it. With none (nil), a cell fails if it is violated or incomplete.
func WriteJUnit(path string, cells, want []model.Cell) error {
	suite := junitSuite{Name: "cachecheck", Tests: len(cells)}
	wanted := index(want)
	var seconds float64
	for _, c := range cells {
		test := junitCase{Class: rows.Escape(c.Strategy), Name: rows.Escape(c.Race), Time: fmt.Sprintf("%.3f", c.Seconds)}
		var problem string
		if want != nil {
			problem = wanted.change(c)
		} else if c.Verdict == model.Violated || c.Verdict == model.Incomplete {
			problem = rows.Outcome(c)
		}
		if problem != "" {
			suite.Failures++
			test.Failure = &junitFailure{Message: problem, Detail: rows.Escape(c.Reason)}
			if c.Trace != nil {
				test.Failure.Detail += "\n" + report.Trace(c.Trace, report.Style{})
			}
		}
		seconds += c.Seconds
		suite.Cases = append(suite.Cases, test)
	}
	suite.Time = fmt.Sprintf("%.3f", seconds)
	text, err := xml.MarshalIndent(junitReport{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text))
}
