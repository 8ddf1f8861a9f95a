package files

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// saved puts content in a new file, and returns its path.
func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// resaved returns text as editors, git and PowerShell save it on Windows.
func resaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"unchanged": text,
		"CRLF":      crlf,
		"BOM":       "\ufeff" + crlf,
		"UTF-16LE":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE":  must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	}
}

func TestATraceSurvivesSavingAndWindows(t *testing.T) {
	faulty := tracetest.Faulty(1)
	faulty.Scenario.Instants, faulty.Scenario.Skew = []time.Duration{time.Second + 1}, -1500*time.Microsecond
	faulty.Message = "鍵 😀 \ufffd"
	for _, want := range []*model.Trace{tracetest.Hostile(), faulty} {
		text := string(must(encodeTrace(want)))
		if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			t.Error("the file is not ASCII")
		}
		for form, content := range resaved(text) {
			if got, err := ReadTrace(saved(t, content)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, %v", form, got, err)
			}
		}
	}
}

func TestBadTracesAreRefusedWithTheirCause(t *testing.T) {
	good := string(must(encodeTrace(tracetest.StaleFill())))
	edit := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for _, c := range [][2]string{
		{" \n", "the file is empty"},
		{good[:len(good)/2], "truncated"},
		{"\x89PNG\r\n", "not UTF-8"},
		{"{\n<<<<<<< HEAD\n", "invalid JSON on line 2"},
		{`[1]`, `no "format" field`},
		{`{"name": "a package", "version": "1.0"}`, `no "format" field`},
		{edit(traceFormat, baselineFormat), `its format is "cachecheck-baseline"`},
		{edit(`"version": 1`, `"version": 2, "steps": 0`), "version 2, but this cachecheck reads up to 1"},
		{edit(`"version": 1`, `"version": "1"`), `"version" must be`},
		{good + good, "more text follows"},
		{edit(`"readers"`, `"reeders"`), `unknown field "reeders"`},
		{edit(`"readers": 100`, `"readers": 1000000000`), "readers is 1000000000"},
		{edit(`"50ms"`, `"soon"`), `invalid duration "soon"`},
		{good[:strings.Index(good, `"steps"`)] + `"steps": []}`, "no steps"},
		{edit(`"instance":1`, `"instance":3`), `entry 2 of "steps": the instance is 3`},
		{edit(`"call":1`, `"call":-1`), "the call is -1"},
		{edit(`"returns":[{"instance":2`, `"returns":[{"instance":9`), "the returning instance is 9"},
		{edit(`"at":"0s"`, `"at":"1s"`), "time goes backwards"},
		{edit(`"kind":"start",`, ``), `no "kind"`},
		{edit(`"kind":"start"`, `"kind":"\u001b[2J"`), "unknown kind of step"},
		{edit(`[["get","k"]]`, `[[]]`), "a command has no words"},
		{edit(`"Get"`, `{"base64":"!"}`), "base64"},
	} {
		path := saved(t, c[0])
		_, err := ReadTrace(path)
		if err == nil || !strings.Contains(err.Error(), c[1]) || !strings.HasPrefix(err.Error(), path) || !tracetest.IsInert(err.Error()) {
			t.Errorf("got %q, want the path and %q", err, c[1])
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestAnEndlessFileIsCutOff(t *testing.T) {
	if _, err := decodeTrace(endless{}); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}

func TestWrite(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	path := filepath.Join(folder, "t.json")
	for _, want := range []*model.Trace{tracetest.Faulty(1), tracetest.StaleFill()} {
		if err := WriteTrace(path, want); err != nil {
			t.Fatal(err)
		}
		if got := must(ReadTrace(path)); got.Property != want.Property {
			t.Errorf("the file is about %s, want %s", got.Property, want.Property)
		}
	}
	if entries := must(os.ReadDir(folder)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if mode := must(os.Stat(path)).Mode(); mode != 0o644 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode is %v", mode)
	}
	if err := Write(folder, nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("writing over a folder gave %v", err)
	}
}
