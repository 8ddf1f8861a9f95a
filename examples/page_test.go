// These tests keep the manual's snippets true.
package examples_test

import (
	"flag"
	"os"
	"regexp"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the output that the pages show")

// block is a fenced block of Markdown, opened by "```language argument".
type block struct{ language, argument, text string }

var fenced = regexp.MustCompile("(?ms)^(```(\\w*) ?([^\n]*)\n)(.*?)^```$")

// varying matches what a reader may see otherwise: wall time, the search's effort, a random claim.
var varying = regexp.MustCompile(`(?m)\(\d+\.\d+s\)$|\t\d+\.\d+s$|search  +.*$|claim:\w+`)

// checkBlocks gives each block of a page, in order, to a function that returns its true text.
func checkBlocks(t *testing.T, path string, truth func(block) string) {
	page, err := os.ReadFile(path)
	must(t, err)
	if !fenced.Match(page) {
		t.Fatalf("%s has no fenced block", path)
	}
	renewed := fenced.ReplaceAllStringFunc(string(page), func(whole string) string {
		parts := fenced.FindStringSubmatch(whole)
		shown := block{parts[2], parts[3], parts[4]}
		actual := truth(shown)
		if varying.ReplaceAllString(actual, "") == varying.ReplaceAllString(shown.text, "") {
			return whole
		}
		if !*update {
			t.Errorf("%s shows:\n%s\nbut should show this, as -update would write:\n%s", path, shown.text, actual)
		}
		return parts[1] + actual + "```"
	})
	if *update && !t.Failed() {
		must(t, os.WriteFile(path, []byte(renewed), 0o644))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
