package main

import (
	"fmt"

	"github.com/cachecheck/cachecheck/internal/model"
)

func lostLock(readers, writers, lost int) string {
	return fmt.Sprintf("--strategy versioned-lease --race lost-lock --readers %d --writers %d --faults lose-lock=%d", readers, writers, lost)
}

func benchSpin(l *lab, s *sheet) error {
	readers, writers := sized(l, 4, 2), sized(l, 2, 1)
	var targets []target
	s.contestTable()
	for lost := 1; lost <= 2; lost++ {
		faults := code(fmt.Sprint("lose-lock=", lost))
		c := contest{
			work: fmt.Sprintf("R=%d, W=%d, %s", readers, writers, faults),
			file: "lease.pml", defines: fmt.Sprintf("-DR=%d -DW=%d -DE=%d", readers, writers, lost),
			flags: lostLock(readers, writers, lost), want: model.Holds,
		}
		if lost == 2 {
			c.hashBits = 26 // spares Spin a resize
		}
		spin, ours, err := l.hold(c, s)
		if err != nil {
			return err
		}
		asymmetric, err := l.check(l.runs, withMemory, c.flags+roomy+" --no-symmetry")
		if err != nil {
			return err
		}
		if asymmetric.Verdict != c.want {
			return fmt.Errorf("%s: with --no-symmetry, explore says %s", c.work, asymmetric.verdict())
		}
		s.contestRow("", "`explore --no-symmetry`", asymmetric, spin)
		targets = append(targets,
			atLeast(faults, 40, ratio(spin.wall, ours.wall), "faster"),
			atLeast(faults, 10, ratio(spin.memory, ours.memory), "less memory"))
	}
	return l.endContests(s, targets)
}
