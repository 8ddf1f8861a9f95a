package acceptance

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/cachecheck/cachecheck/"
	layers := []string{"clock", "strategies", "schedule", "properties", "races", "realredis"}
	for i, layer := range layers {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+layer).Output()
		if err != nil {
			t.Fatal(err)
		}
		barred := []string{"github.com/jackc/", "github.com/spf13/"}
		for _, later := range layers[i+1:] {
			barred = append(barred, module+later)
		}
		if i < slices.Index(layers, "schedule") { // these go into production
			barred = append(barred, module+"internal", "testing", "github.com/alicebob/", "pgregory.net/")
		}
		for dependency := range strings.FieldsSeq(string(out)) {
			if slices.ContainsFunc(barred, func(prefix string) bool { return strings.HasPrefix(dependency, prefix) }) {
				t.Errorf("%s links %s", layer, dependency)
			}
		}
	}
}
