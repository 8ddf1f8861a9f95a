package acceptance

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var long = flag.Bool("long", false, "also run the tests that take minutes")

// TestInstall follows each way to install that the manual gives, from the last commit. It has a module
// cache of its own, so it compiles every dependency again.
func TestInstall(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	paths := strings.NewReplacer("/path/to/checkout", checkout, "/path/to/proxy", home+"/proxy",
		"# A module zip. Make it in the checkout:", "cd "+checkout, "# Then, in your module:", "cd -")
	recipes := strings.Split(read(t, "../../docs/your-code.md"), "```sh\n")[1:]
	for _, recipe := range recipes {
		recipe, _, _ = strings.Cut(recipe, "```")
		dir := t.TempDir()
		script := "cp " + checkout + "/internal/acceptance/testdata/shop/prices*.go . && go mod init shop\n" + paths.Replace(recipe) +
			"go test -run KnownFlaw\n"
		if strings.Contains(recipe, "go install") {
			script += "./explore check --strategy fenced --race eviction\n"
		}
		cmd := exec.Command("sh", "-e", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOBIN="+dir, "GOMODCACHE="+home+"/modules", "GOFLAGS=-modcacherw")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v from\n%s\n%s", err, script, out)
		}
	}
	if len(recipes) != 3 {
		t.Errorf("the manual has %d ways to install", len(recipes))
	}
}
