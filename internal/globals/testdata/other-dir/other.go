// Package other has a name that its path does not give away.
package other

import "errors"

var (
	Limit   = 3
	ErrBusy = errors.New("busy")
	Total   int
)

type Counter struct{}

func (Counter) Add() { Total++ }

func New() interface{ Add() } { return Counter{} }

func Double(n int) int { return 2 * n * Limit }

func Reader() func() int { return func() int { return Total } }
