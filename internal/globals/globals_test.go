package globals

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const testdata = module + "/internal/globals/testdata/"

func TestCases(t *testing.T) {
	p, err := newLoader(trusted).load(testdata + "cases")
	if err != nil {
		t.Fatal(err)
	}
	reasons := map[string]string{
		"BadUnsafe": "package unsafe", "BadTrustedWrite": "changes a variable of io",
		"BadHookVariable": "closure", "BadHookReceiver": "closure", "BadWrite": "cases.count (cases.go:",
	}
	ran := 0
	for name := range p.declarations {
		want, special := reasons[name]
		if !special {
			want = "package-level variable"
		}
		why := Stateful([]Root{{Package: p.path, Type: name}})
		if strings.HasPrefix(name, "Good") && why != "" || strings.HasPrefix(name, "Bad") && !strings.Contains(why, want) {
			t.Errorf("%s: got %q", name, why)
		}
		ran++
	}
	if ran == 0 {
		t.Error("found no cases")
	}
}

func TestWhatCannotBeReadIsStateful(t *testing.T) {
	for want, root := range map[string]Root{
		"linkname":                       {Package: testdata + "linked", Type: "T"},
		"assembly":                       {Package: testdata + "assembly", Type: "T"},
		"no source for Gone":             {Package: testdata + "cases", Type: "Gone"},
		"no source for cases.go:1":       {Package: testdata + "cases", File: testdata + "cases/cases.go", Line: 1},
		"no source for shop/cache":       {Package: "shop/cache", Type: "T"},
		"no source for " + module + "/x": {Package: module + "/x", Type: "T"},
	} {
		if why := Stateful([]Root{root}); !strings.Contains(why, want) {
			t.Errorf("%v: got %q, want %q", root, why, want)
		}
	}
}

var inTestFile int

type declaredInTest struct{}

func (declaredInTest) M() { inTestFile++ }

func TestWithoutTheGoTool(t *testing.T) {
	t.Setenv("PATH", "")
	t.Chdir(t.TempDir())
	declaredInTest{}.M()
	for root, want := range map[Root]string{
		{Package: "sync", Type: "Mutex"}:                                "",
		{Package: goRedis, Type: "Client"}:                              "",
		{Package: module + "/strategies", Type: "Env"}:                  "",
		{Package: module + "/internal/globals", Type: "loader"}:         "",
		{Package: module + "/internal/globals", Type: "declaredInTest"}: "globals.inTestFile",
		{Package: "example.com/cache", Type: "T"}:                       "executable file not found",
	} {
		if why := Stateful([]Root{root}); !strings.Contains(why, want) || want == "" && why != "" {
			t.Errorf("%v: got %q, want %q", root, why, want)
		}
	}
}

func TestOurStrategiesDeserveTheirTrust(t *testing.T) {
	l := newLoader(func(pkg string) bool { return trusted(pkg) && !within(pkg, module) })
	for _, name := range []string{"strategies", "clock"} {
		p, err := l.load(module + "/" + name)
		if p == nil {
			t.Fatalf("%s was not read: %v", name, err)
		}
		s := newSearch(l)
		for _, declared := range slices.Sorted(maps.Keys(p.declarations)) {
			if err := s.visit(p.declarations[declared]...); err != nil {
				t.Errorf("%s.%s: %v", name, declared, err)
			}
		}
	}
}
