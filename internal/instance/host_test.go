package instance

import (
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/strategies"
)

// BenchmarkRun boots an instance and takes it through a miss, up to its SET.
func BenchmarkRun(b *testing.B) {
	for name, known := range map[string]bool{"new": false, "known": true} {
		b.Run(name, func(b *testing.B) {
			b.Setenv("GODEBUG", "randseednop=0")
			host := &Host{Factory: strategies.Naive(), OwnsProcess: true}
			defer host.Close()
			inputs := []Input{
				{Payload: Payload{Kind: Boot}},
				{Payload: Payload{Kind: Call, Role: model.Reader, Key: "k"}},
				{Payload: Payload{Kind: Reply, Data: "$-1\r\n"}, Target: OpID{1, 1}},
				{Payload: Payload{Kind: Reply, Data: "v0"}, Target: OpID{1, 2}},
			}
			run := func(inputs []Input) *Output {
				out, err := host.Run(&Request{Inputs: inputs, Seeds: []uint64{1, 2}, Deadline: time.Minute, Repeatable: true})
				if err != nil || out.Failure != nil {
					b.Fatal(err, out)
				}
				return out
			}
			for i := range inputs {
				inputs[i].Digest, inputs[i].Known = run(inputs[:i+1]).Digest, known
			}
			for b.Loop() {
				run(inputs)
			}
		})
	}
}
