package behaviour

import (
	"slices"
	"strings"

	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/instance"
)

// While time stands still, one call may make so many requests, and repeat a recent one so often.
const maxRequests, maxRepeats = 5000, 150

// burst is what an instance has asked for since time last moved. It tells a loop that retries
// without sleeping from a long run of different commands.
type burst struct {
	requests, repeats int32
	recent            [8]uint16
}

func (b burst) after(ops []instance.Op) burst {
	for i := range ops {
		b.requests++
		switch aim := aimOf(&ops[i]); {
		case ops[i].Pipelined:
		case slices.Contains(b.recent[:], aim):
			b.repeats++
		default:
			copy(b.recent[1:], b.recent[:])
			b.recent[0] = aim
		}
	}
	return b
}

func (b burst) endless(calls int32) bool {
	return b.requests > maxRequests*max(calls, 1) || b.repeats > maxRepeats*max(calls, 1)
}

// aimOf hashes an operation up to its first key, since a retry may bring a fresh token.
func aimOf(op *instance.Op) uint16 {
	sum := digest.New(uint64(op.Kind)).Text(op.Key)
	for _, words := range op.Commands {
		n := 2
		if strings.HasPrefix(words[0], "EVAL") {
			n = 4
		}
		for _, word := range words[:min(n, len(words))] {
			sum = sum.Text(word)
		}
	}
	return uint16(sum.A)
}
