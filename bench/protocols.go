package main

import (
	"fmt"

	"github.com/cachecheck/cachecheck/internal/model"
)

// protocol is a model of a sound strategy, which -DBROKEN turns into a model of a flawed one.
type protocol struct {
	sound, broken, size  string
	file, defines, flags string
}

func untimedProtocol(readers int) protocol {
	return protocol{
		sound: "versioned", broken: "naive", size: fmt.Sprintf("R=%d, W=1", readers),
		file: "versioned.pml", defines: fmt.Sprintf("-DR=%d -DW=1", readers),
		flags: fmt.Sprintf("--race lost-lock --faults none --readers %d --writers 1", readers),
	}
}

func timedProtocol(readers, crashes int) protocol {
	return protocol{
		sound: "lease", broken: "redis-lock", size: fmt.Sprintf("R=%d, `crash=%d`", readers, crashes),
		file: "crash.pml", defines: fmt.Sprintf("-DR=%d -DC=%d", readers, crashes),
		flags: fmt.Sprintf("--race leader-crash --readers %d --instances %d --faults crash=%d --property bounded-loads=%d",
			readers, readers, crashes, crashes+1),
	}
}

func slowProtocol(readers int) protocol {
	return protocol{
		sound: "token-lock", broken: "mutex", size: fmt.Sprintf("R=%d", readers), file: "slow.pml", defines: fmt.Sprintf("-DR=%d", readers),
		flags: fmt.Sprintf("--race slow-load --readers %d --instances %d --writers 0 --property lock-ownership", readers, readers),
	}
}

func (p protocol) contest(strategy, defines string, want model.Verdict) contest {
	return contest{
		work: code(strategy) + ", " + p.size, file: p.file, defines: p.defines + defines,
		flags: p.flags + " --strategy " + strategy, want: want,
	}
}

func benchProtocols(l *lab, s *sheet) error {
	var targets []target
	s.contestTable()
	for _, p := range []protocol{
		untimedProtocol(sized(l, 6, 2)), slowProtocol(sized(l, 4, 2)), timedProtocol(sized(l, 4, 3), sized(l, 2, 1)),
	} {
		spin, ours, err := l.hold(p.contest(p.sound, "", model.Holds), s)
		if err != nil {
			return err
		}
		if _, _, err := l.hold(p.contest(p.broken, " -DBROKEN", model.Violated), s); err != nil {
			return err
		}
		targets = append(targets, atLeast(code(p.sound), 10, ratio(spin.wall, ours.wall), "faster"))
	}
	return l.endContests(s, targets)
}
