// Package resp reads and writes the Redis protocol, version 2.
package resp

import (
	"errors"
	"strconv"
	"strings"
)

// The kinds of value, by their first byte on the wire.
const (
	Status  = '+'
	Error   = '-'
	Integer = ':'
	Bulk    = '$'
	Array   = '*'
)

// maxDepth stops a hostile file from overflowing the stack.
const maxDepth = 64

// Errors of [Cut].
var (
	ErrShort     = errors.New("truncated Redis reply")
	ErrMalformed = errors.New("malformed Redis reply")
)

// Value is one command or reply.
type Value struct {
	Kind  byte
	Null  bool
	Text  string  // of every kind but Array
	Items []Value // of an Array
}

// Cut parses the first value in raw and returns what follows it.
func Cut(raw string) (v Value, rest string, err error) { return cut(raw, 0) }

func cut(raw string, depth int) (Value, string, error) {
	line, rest, ok := strings.Cut(raw, "\r\n")
	if !ok {
		return Value{}, raw, ErrShort
	}
	if line == "" || depth > maxDepth {
		return Value{}, raw, ErrMalformed
	}
	v := Value{Kind: line[0]}
	if v.Kind == Status || v.Kind == Error || v.Kind == Integer {
		v.Text = line[1:]
		return v, rest, nil
	}
	n, err := strconv.Atoi(line[1:])
	switch {
	case err != nil || n < -1 || v.Kind != Bulk && v.Kind != Array:
		return Value{}, raw, ErrMalformed
	case n == -1:
		v.Null = true
		return v, rest, nil
	case n > len(rest) || v.Kind == Bulk && n+2 > len(rest):
		return Value{}, raw, ErrShort
	case v.Kind == Bulk:
		if rest[n:n+2] != "\r\n" {
			return Value{}, raw, ErrMalformed
		}
		v.Text = rest[:n]
		return v, rest[n+2:], nil
	}
	v.Items = make([]Value, 0, min(n, 16))
	for range n {
		var item Value
		if item, rest, err = cut(rest, depth+1); err != nil {
			return Value{}, raw, err
		}
		v.Items = append(v.Items, item)
	}
	return v, rest, nil
}

// Words returns the texts of an array's items: a command's name and arguments.
func (v Value) Words() []string {
	words := make([]string, len(v.Items))
	for i, item := range v.Items {
		words[i] = item.Text
	}
	return words
}

// Strings returns the array of bulk strings that carries a command.
func Strings(words ...string) Value {
	v := Value{Kind: Array, Items: make([]Value, len(words))}
	for i, word := range words {
		v.Items[i] = Value{Kind: Bulk, Text: word}
	}
	return v
}

// Encode returns the value as it travels on the wire.
func (v Value) Encode() string { return string(v.appendTo(nil)) }

func (v Value) appendTo(b []byte) []byte {
	b = append(b, v.Kind)
	switch {
	case v.Null:
		b = append(b, "-1"...)
	case v.Kind == Array:
		b = append(strconv.AppendInt(b, int64(len(v.Items)), 10), "\r\n"...)
		for _, item := range v.Items {
			b = item.appendTo(b)
		}
		return b
	case v.Kind == Bulk:
		b = append(strconv.AppendInt(b, int64(len(v.Text)), 10), "\r\n"...)
		fallthrough
	default:
		b = append(b, v.Text...)
	}
	return append(b, "\r\n"...)
}
