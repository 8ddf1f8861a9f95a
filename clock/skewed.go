package clock

import "time"

// Skewed returns a clock that is ahead of base by offset, or behind it if offset is negative.
// Its sleeps last as long as those of base.
func Skewed(base Clock, offset time.Duration) Clock { return skewed{base, offset} }

type skewed struct {
	Clock
	offset time.Duration
}

func (s skewed) Now() time.Time { return s.Clock.Now().Add(s.offset) }
