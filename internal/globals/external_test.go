package globals_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/globals"
	other "github.com/cachecheck/cachecheck/internal/globals/testdata/other-dir"
	"github.com/cachecheck/cachecheck/internal/memory"
)

var hits int

type counting struct{}

func (counting) String() string { hits++; return "" }

type printer[T fmt.Stringer] struct{}

func (printer[T]) String() string { return (*new(T)).String() }

func TestRootsFromMemory(t *testing.T) {
	type local struct{ counting }
	type plain struct{ n int }
	for _, c := range []struct {
		name     string
		value    any
		stateful bool
	}{
		{"plain struct", &plain{1}, false},
		{"literal", func() int { return 1 }, false},
		{"imported function", other.Double, false},
		{"standard function", fmt.Sprint, false},
		{"inlined literal", other.Reader(), true},
		{"literal with a variable", func() int { return hits }, true},
		{"literal with a local type", func() any { return local{} }, true},
		{"local type", local{}, true},
		{"nil pointer", (*counting)(nil), true},
		{"type argument", printer[counting]{}, true},
		{"imported type", other.New(), true},
	} {
		scanner := memory.NewScanner()
		if got := scanner.Scan(reflect.ValueOf(c.value)); got.Opaque != "" {
			t.Errorf("%s: %s", c.name, got.Opaque)
		}
		why := globals.Stateful(scanner.Code())
		if c.stateful && !strings.HasPrefix(why, "package-level variable") || !c.stateful && why != "" {
			t.Errorf("%s: got %q for %v", c.name, why, scanner.Code())
		}
	}
}
