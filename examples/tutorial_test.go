package examples_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

var (
	prompt = regexp.MustCompile(`(?m)^\$ (.*)$`)
	goStep = regexp.MustCompile(`(?m)run: (go .*)$`)
)

// TestTutorial follows the tutorial on a copy of the examples. A Go block must be in the file that
// it names, as that file is at that point; a console block must print what it shows; and the Go
// commands of a workflow must succeed.
func TestTutorial(t *testing.T) {
	redistest.Start(t) // skips where there is no server
	user := &terminal{t, copyOfExamples(t)}
	checkBlocks(t, "../docs/tutorial.md", func(b block) string {
		switch b.language {
		case "console":
			return user.session(b.text)
		case "go":
			file, err := os.ReadFile(filepath.Join(user.dir, b.argument))
			must(t, err)
			if !strings.Contains(string(file), b.text) {
				t.Errorf("%s does not contain:\n%s", b.argument, b.text)
			}
		case "yaml":
			for _, step := range goStep.FindAllStringSubmatch(b.text, -1) {
				if output, ok := user.run(step[1]); !ok {
					t.Errorf("%s fails:\n%s", step[1], output)
				}
			}
		default:
			t.Errorf("nothing checks a block of %q", b.language)
		}
		return b.text
	})
	compareSavedFailure(t, user.dir)
}

// compareSavedFailure fails unless the finished example keeps its failure where TestCache looks.
func compareSavedFailure(t *testing.T, shop string) {
	const saved = "testdata/cachecheck/TestCache"
	made, kept := filepath.Join(shop, saved), filepath.Join("catalog", saved)
	if *update {
		must(t, os.RemoveAll(kept))
		must(t, os.CopyFS(kept, os.DirFS(made)))
	}
	files, err := os.ReadDir(made)
	must(t, err)
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(kept, file.Name())); err != nil {
			t.Errorf("%v; save it with -update", err)
		}
	}
}

// copyOfExamples returns a folder like a fresh clone. Its module uses the checker where it is, so
// that the build cache serves it.
func copyOfExamples(t *testing.T) string {
	clone := t.TempDir()
	examples := filepath.Join(clone, "examples")
	must(t, os.CopyFS(examples, os.DirFS(".")))
	must(t, os.RemoveAll(filepath.Join(examples, "shop"))) // left by someone who followed the tutorial
	checker, err := filepath.Abs("..")
	must(t, err)
	edit := exec.CommandContext(t.Context(), "go", "mod", "edit", "-replace", "github.com/cachecheck/cachecheck="+checker)
	edit.Dir = examples
	must(t, edit.Run())
	return clone
}

type terminal struct {
	t   *testing.T
	dir string
}

// session runs the commands of a console block, and returns the block with their real output.
func (term *terminal) session(text string) string {
	var transcript strings.Builder
	for _, line := range prompt.FindAllStringSubmatch(text, -1) {
		transcript.WriteString(line[0] + "\n")
		if dir, ok := strings.CutPrefix(line[1], "cd "); ok {
			term.dir = filepath.Join(term.dir, dir)
			continue
		}
		output, _ := term.run(line[1]) // some are meant to fail, and their output says so
		transcript.WriteString(output)
	}
	return transcript.String()
}

// noise matches trailing blanks, and what only a first build prints.
var noise = regexp.MustCompile(`(?m)[ \t]+$|^go: downloading .*\n`)

func (term *terminal) run(command string) (output string, ok bool) {
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", command)
	cmd.Dir = term.dir
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(term.t, err)
	}
	return noise.ReplaceAllString(string(printed), ""), err == nil
}
