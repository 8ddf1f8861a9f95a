package memory

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/globals"
)

func TestChangesToCapturedVariables(t *testing.T) {
	var (
		count   int
		deep    = &node{next: &node{next: &node{}}}
		table   = map[string]*node{"k": {}}
		long    = make([]*node, 200) // has a header
		boxed   = any(&node{})
		outer   = &struct{ first, second int }{}
		nested  = func() { count++ }
		counter = &tally{}
	)
	long[199] = &node{}
	for name, change := range map[string]func(){
		"number":       func() { count++ },
		"chain":        func() { deep.next.next.n++ },
		"map":          func() { table["k"].n++ },
		"long slice":   func() { long[199].n++ },
		"interface":    func() { boxed.(*node).n++ },
		"rest of one":  func() { outer.second++ },
		"closure":      func() { nested() },
		"method value": counter.add,
	} {
		s := NewScanner()
		root := reflect.ValueOf([]any{&outer.first, change})
		before, again := s.Scan(root), s.Scan(root)
		change()
		if after := s.Scan(root); before.Opaque != "" || again != before || after == before {
			t.Errorf("%s: %v, %v, and after the change %v", name, before, again, after)
		}
	}
}

type tally struct{ n int }

func (c *tally) add()           { c.n++ }
func (c *tally) String() string { return fmt.Sprint(c.n) }

func TestWhatHasATypeIsScannedByIt(t *testing.T) {
	owner := &struct {
		table map[int]int
		get   func() int
	}{table: map[int]int{}}
	owner.get = func() int { return len(owner.table) }
	s := NewScanner()
	before := s.Scan(reflect.ValueOf(owner))
	owner.table[1] = 1
	delete(owner.table, 1)
	if after := s.Scan(reflect.ValueOf(owner)); after != before {
		t.Errorf("an emptied map changed %v to %v", before, after)
	}
}

//go:noinline
func capture[T any](value T) func() T { return func() T { return value } }

type holder struct {
	wait  time.Duration
	name  string
	call  func() int
	hook  func()
	text  fmt.Stringer
	value any
	count *int
}

//go:noinline
func hold(h holder) func() holder { return func() holder { return h } }

func TestScanFuncNamesAllTheCodeOrGivesUp(t *testing.T) {
	s := NewScanner()
	if got := s.ScanFunc(reflect.ValueOf(hold(holder{wait: time.Second, name: "k", call: one, hook: new(tally).add}))); got.Opaque != "" {
		t.Errorf("opaque: %s", got.Opaque)
	}
	if code := s.Code(); len(code) != 3 || !slices.Contains(code, globals.Root{Package: here, Type: "tally"}) {
		t.Errorf("code is %v", code)
	}
	for _, c := range []struct {
		f    any
		want string
	}{
		{hold(holder{text: &tally{}}), "interface"},
		{hold(holder{text: (*tally)(nil)}), "interface"},
		{hold(holder{value: tally{}}), "interface"},
		{hold(holder{count: &calls}), "package-level"},
		{capture(1), "generic"},
	} {
		if got := NewScanner().ScanFunc(reflect.ValueOf(c.f)).Opaque; !strings.Contains(got, c.want) {
			t.Errorf("opaque is %q, want %q", got, c.want)
		}
	}
}
