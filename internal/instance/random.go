package instance

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	mathrand "math/rand"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/cryptotest"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/overlay"
)

// draws is the source of Env.Rand. Each call has a stream of its own, so that what it draws does
// not depend on the other calls in its instance.
type draws struct{ s *session }

func (d draws) Uint64() uint64 {
	s := d.s
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.currentSlot()
	if s.slots[i].stream == nil {
		s.slots[i].stream = rand.NewPCG(s.request.Seeds[i], 0)
	}
	s.out.Drew = true
	return s.slots[i].stream.Uint64()
}

// reseed seeds the process-wide generators for one step. The function that it returns reports
// whether the step used them.
func (s *session) reseed(in *Input) (drew func() bool) {
	owner := s.ownerOf(in)
	var reseeds uint64
	if owner < len(s.slots) {
		reseeds = s.slots[owner].reseeds
	}
	seed := digest.New(s.request.Seeds[owner]).Word(reseeds).A
	overlay.Reseed(seed, orderSeed)
	if in.Known && !in.Drew {
		return func() bool { return false }
	}
	drewMath := s.host.math.seed(seed, s.request.Repeatable)
	seedsCrypto := s.host.OwnsProcess && testing.Testing()
	if seedsCrypto {
		cryptotest.SetGlobalRandom(s.bubble.T, seed)
	}
	return func() bool {
		used := drewMath() || overlay.Drew() || seedsCrypto && cryptoDraw() != firstDrawsOf(seed).crypto
		if used {
			s.slots[owner].reseeds++
		}
		return used
	}
}

// globalMath is the generator of math/rand. Seeding it takes longer than a step, so where a history
// may run again, that waits until the code is first seen to draw.
type globalMath struct {
	twin *mathrand.Rand // in step with it until then
	used bool
}

// seed returns a function that reports whether the generator has been used since.
func (m *globalMath) seed(seed uint64, mayWait bool) (drew func() bool) {
	waits := mayWait && !m.used
	if !waits || m.twin == nil {
		mathrand.Seed(int64(seed)) //nolint:staticcheck // the code under test uses the global generator
	}
	if !waits {
		return func() bool { return mathrand.Uint64() != firstDrawsOf(seed).math }
	}
	if m.twin == nil {
		m.twin = mathrand.New(mathrand.NewSource(int64(seed)))
	}
	return func() bool {
		m.used = mathrand.Uint64() != m.twin.Uint64()
		return m.used
	}
}

// orderSeed fixes select and map order on the patched runtime. It is the same for every call, as
// nothing tells when it is used.
const orderSeed = 1

// ownerOf returns the slot whose seed the process-wide generators take for this input.
func (s *session) ownerOf(in *Input) int {
	switch {
	case in.Kind == Call:
		return len(s.slots)
	case in.Target.Slot != 0:
		return int(in.Target.Slot)
	}
	if i := slices.IndexFunc(s.slots, func(c *slot) bool { return c.running }); i >= 0 {
		return i
	}
	return len(s.slots) - 1
}

// firstDraws is what the generators give next if nothing has used them since they were seeded.
type firstDraws struct{ math, crypto uint64 }

var firstDrawsBySeed sync.Map

func firstDrawsOf(seed uint64) firstDraws {
	if known, ok := firstDrawsBySeed.Load(seed); ok {
		return known.(firstDraws)
	}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	first := firstDraws{mathrand.New(mathrand.NewSource(int64(seed))).Uint64(), rand.NewChaCha8(key).Uint64()}
	firstDrawsBySeed.Store(seed, first)
	return first
}

func cryptoDraw() uint64 {
	var b [8]byte
	_, _ = cryptorand.Read(b[:]) // never fails
	return binary.LittleEndian.Uint64(b[:])
}
