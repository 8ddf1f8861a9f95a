// Package digest hashes words into 128 bits, fast, and alike in every process.
package digest

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Sum is a running hash.
type Sum struct{ A, B uint64 }

// New starts a hash. The tag keeps hashes of different things apart.
func New(tag uint64) Sum { return Sum{0x243f6a8885a308d3, 0x13198a2e03707344}.Word(tag) }

// Word appends a word.
func (s Sum) Word(w uint64) Sum {
	ah, al := bits.Mul64(s.A^w, 0x9e3779b97f4a7c15)
	bh, bl := bits.Mul64(s.B^w, 0xd1342543de82ef95)
	return Sum{ah ^ al, bh ^ bl}
}

// Text appends a string.
func (s Sum) Text(text string) Sum { return s.Word(xxhash.Sum64String(text)) }

// Flag appends a truth value.
func (s Sum) Flag(flag bool) Sum {
	if flag {
		return s.Word(1)
	}
	return s.Word(0)
}

// Then appends another hash.
func (s Sum) Then(t Sum) Sum { return s.Word(t.A).Word(t.B) }

// Plus joins two hashes in no order, as members of a multiset.
func (s Sum) Plus(t Sum) Sum { return Sum{s.A + t.A, s.B + t.B} }
