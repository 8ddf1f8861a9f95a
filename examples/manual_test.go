package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

var exploreCommand = regexp.MustCompile(`(?m)^(?: *- run: |go tool )?(explore .*)$`)

// TestManual runs the commands that the manual shows. A console block must print what it shows, and
// any other explore command must give an answer.
func TestManual(t *testing.T) {
	redistest.Start(t) // skips where there is no server
	bin, work := t.TempDir(), t.TempDir()
	must(t, exec.CommandContext(t.Context(), "go", "-C", "..", "build", "-o", bin, "./cmd/explore").Run())
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("SHARD", "1/100")
	for link, target := range map[string]string{"docs": "../docs", "libraries": "libraries"} {
		target, err := filepath.Abs(target)
		must(t, err)
		must(t, os.Symlink(target, filepath.Join(work, link)))
	}
	for page, dir := range map[string]string{
		"README.md": "..", "docs/commands.md": work, "docs/ci.md": work, "docs/real-servers.md": work, "docs/libraries.md": work,
	} {
		user := &terminal{t, dir}
		checkBlocks(t, "../"+page, func(b block) string {
			if b.language == "console" {
				return user.session(b.text)
			}
			for _, command := range exploreCommand.FindAllStringSubmatch(b.text, -1) {
				if output, ok := user.run(command[1] + " || [ $? = 1 ]"); !ok {
					t.Errorf("%s: %s fails:\n%s", page, command[1], output)
				}
			}
			return b.text
		})
	}
}
