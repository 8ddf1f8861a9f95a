package resp

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

var samples = map[string]Value{
	"+OK\r\n":                 {Kind: Status, Text: "OK"},
	"-ERR no\r\n":             {Kind: Error, Text: "ERR no"},
	":-3\r\n":                 {Kind: Integer, Text: "-3"},
	"$0\r\n\r\n":              {Kind: Bulk},
	"$3\r\n\r\n\xff\r\n":      {Kind: Bulk, Text: "\r\n\xff"},
	"$-1\r\n":                 {Kind: Bulk, Null: true},
	"*-1\r\n":                 {Kind: Array, Null: true},
	"*2\r\n*0\r\n$1\r\nk\r\n": {Kind: Array, Items: []Value{Strings(), {Kind: Bulk, Text: "k"}}},
}

func TestSamples(t *testing.T) {
	for raw, want := range samples {
		got, rest, err := Cut(raw + "next")
		if err != nil || rest != "next" || !reflect.DeepEqual(got, want) {
			t.Errorf("Cut(%q) = %+v, %q, %v", raw, got, rest, err)
		}
		if encoded := want.Encode(); encoded != raw {
			t.Errorf("%+v is encoded as %q, want %q", want, encoded, raw)
		}
	}
}

func TestBadInput(t *testing.T) {
	for raw, want := range map[string]error{
		"\r\n":                        ErrMalformed,
		"?1\r\n":                      ErrMalformed,
		"$x\r\n":                      ErrMalformed,
		"$-2\r\n":                     ErrMalformed,
		"$1\r\nabc\r\n":               ErrMalformed,
		strings.Repeat("*1\r\n", 100): ErrMalformed,
		"$9223372036854775807\r\n":    ErrShort,
		"*9223372036854775807\r\n":    ErrShort,
	} {
		if _, _, err := Cut(raw); !errors.Is(err, want) {
			t.Errorf("Cut(%q) gave %v, want %v", raw, err, want)
		}
	}
}

func FuzzCut(f *testing.F) {
	for raw := range samples {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		v, rest, err := Cut(raw)
		if err != nil {
			if rest != raw {
				t.Fatalf("failed, yet consumed input: %q is left", rest)
			}
			return
		}
		if again, extra, err := Cut(v.Encode()); err != nil || extra != "" || !reflect.DeepEqual(again, v) {
			t.Fatalf("%+v came back as %+v, %q, %v", v, again, extra, err)
		}
		// A reader of a stream relies on every part of a value asking for more.
		for end := range len(raw) - len(rest) {
			if _, _, err := Cut(raw[:end]); !errors.Is(err, ErrShort) {
				t.Fatalf("the first %d bytes gave %v", end, err)
			}
		}
	})
}

func FuzzStrings(f *testing.F) {
	f.Add("SET", "two\r\nlines")
	f.Fuzz(func(t *testing.T, name, arg string) {
		v, _, err := Cut(Strings(name, arg).Encode())
		if err != nil || !reflect.DeepEqual(v.Words(), []string{name, arg}) {
			t.Fatalf("got %q, %v", v.Words(), err)
		}
	})
}
