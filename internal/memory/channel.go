package memory

import (
	"runtime"
	"strings"
	"time"
	"unsafe"
)

// layoutKnown guards the two structs below, which no API exposes. Add a release after comparing
// them with its runtime/chan.go and runtime/time.go.
var layoutKnown = strings.Contains(runtime.Version(), "go1.26")

// runtimeChannel is the start of runtime.hchan.
type runtimeChannel struct {
	length, capacity   uint
	buffer             unsafe.Pointer
	_                  uint16
	closed             uint32
	timer              *runtimeTimer
	_                  unsafe.Pointer
	_, head            uint
	receivers, senders struct{ first, _ unsafe.Pointer }
}

// runtimeTimer is the start of runtime.timer.
type runtimeTimer struct {
	_    uintptr
	_    [4]uint8
	_, _ uint32
	when int64 // 0 once it has stopped or fired
}

func (s *Scanner) channel(elem *plan) reader {
	size := elem.typ.Size()
	return func(at unsafe.Pointer) {
		target := *(*unsafe.Pointer)(at)
		if !s.flag(target != nil) || !s.enter(target, 1, elem) {
			return
		}
		if !layoutKnown {
			s.giveUp("a channel, whose layout in " + runtime.Version() + " is not known")
			return
		}
		c := (*runtimeChannel)(target)
		if c.timer != nil && c.timer.when != 0 {
			s.giveUp("a pending timer or ticker")
		}
		s.word(uint64(c.length))
		s.word(uint64(c.capacity))
		s.flag(c.closed != 0)
		s.flag(c.receivers.first != nil)
		s.flag(c.senders.first != nil)
		if size > 0 && s.spend(int(c.length)) {
			for i := range c.length {
				s.value(elem, unsafe.Add(c.buffer, uintptr((c.head+i)%c.capacity)*size))
			}
		}
	}
}

// timer reads a time.Timer or time.Ticker, whose channel knows whether it is pending.
func (s *Scanner) timer(p *plan) reader {
	fields := s.byKind(p)
	return func(at unsafe.Pointer) {
		// Even a stopped AfterFunc keeps its function, and Reset can run it.
		if t := (*time.Timer)(at); t.C == nil && *t != (time.Timer{}) {
			s.giveUp("a timer made by time.AfterFunc")
		}
		fields(at)
	}
}
