package bubble

import (
	"slices"
	"testing"
	"time"
)

func TestThisRuntimeCanBeDriven(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func TestTimersListsOnlyThoseThatWillFire(t *testing.T) {
	var got []time.Duration
	Run(func(b *Bubble) {
		time.AfterFunc(time.Second, func() {}).Stop()
		time.AfterFunc(time.Hour, func() {}).Reset(2 * time.Second)
		time.NewTimer(3 * time.Second) // nobody waits for it
		b.Wait()
		got = b.Timers(nil)
	})
	if want := []time.Duration{2 * time.Second}; !slices.Equal(got, want) {
		t.Errorf("timers = %v, want %v", got, want)
	}
}

func TestJumpFiresTheEarliestTimerFirst(t *testing.T) {
	for range 100 {
		var got string
		Run(func(b *Bubble) {
			winner := make(chan string, 1)
			go func() {
				select {
				case <-time.After(2 * time.Second):
					winner <- "late"
				case <-time.After(time.Second):
					winner <- "early"
				}
			}()
			b.Wait()
			b.Jump(time.Minute)
			b.Wait()
			got = <-winner
		})
		if got != "early" {
			t.Fatalf("the %s timer fired first", got)
		}
	}
}

func TestRunReportsALeak(t *testing.T) {
	if !Run(func(*Bubble) { go func() { select {} }() }) {
		t.Error("a goroutine was left blocked, but Run reported none")
	}
}
