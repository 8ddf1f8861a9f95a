package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cost is the median wall time of a whole process, and the peak memory of it and its children.
type cost struct {
	wall   time.Duration
	memory int64 // in bytes; 0 if not watched, or too brief to sample
}

// watching says whether to measure memory, which takes a little time from the first run.
type watching bool

const (
	timeOnly   watching = false
	withMemory watching = true
)

// measure runs a checker so many times, and returns what it printed the last time.
func (l *lab) measure(runs int, watch watching, program string, args ...string) (printed []byte, c cost, err error) {
	walls := make([]time.Duration, runs)
	for i := range walls {
		var one cost
		if printed, one, err = l.measureOnce(watch && i == 0, program, args); err != nil {
			return nil, c, err
		}
		if one.wall > time.Second { // shows where a long benchmark has got to
			fmt.Fprintf(os.Stderr, "%s: %s %s\n", seconds(one.wall), filepath.Base(program), strings.Join(args, " "))
		}
		walls[i], c.memory = one.wall, max(c.memory, one.memory)
	}
	c.wall = median(walls)
	return printed, c, nil
}

func (l *lab) measureOnce(watch watching, program string, args []string) ([]byte, cost, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, &stdout, &stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, cost{}, err
	}
	ended, peak := make(chan struct{}), make(chan int64, 1)
	if watch {
		go func() { peak <- watchMemory(cmd.Process.Pid, ended) }()
	} else {
		peak <- 0
	}
	err := cmd.Wait()
	c := cost{wall: time.Since(began)}
	close(ended)
	if memory := <-peak; c.wall >= 5*samplingPeriod {
		c.memory = memory
	}
	// explore exits 1 for violated and 3 for incomplete, which are answers.
	if exit := cmd.ProcessState.ExitCode(); err != nil && exit != 1 && exit != 3 {
		return nil, c, cmp.Or(l.ctx.Err(), fmt.Errorf("%s: %w\n%s", cmd, err, &stderr))
	}
	return stdout.Bytes(), c, l.ctx.Err()
}

const samplingPeriod = 2 * time.Millisecond

// watchMemory samples /proc, because getrusage gives the largest process of a family, not their sum.
func watchMemory(pid int, ended <-chan struct{}) (peak int64) {
	ticks := time.Tick(samplingPeriod)
	for {
		peak = max(peak, familyMemory(strconv.Itoa(pid)))
		select {
		case <-ended:
			return peak
		case <-ticks:
		}
	}
}

// familyMemory adds up the peak resident sizes of a process and its living descendants. One that
// ends meanwhile counts as nothing.
func familyMemory(pid string) int64 {
	total, _ := procBytes("/proc/"+pid+"/status", "VmHWM")
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if !sameCommand(pid, child) {
				total += familyMemory(child)
			}
		}
	}
	return total
}

// sameCommand reports whether a child has yet to exec, and so still shares its parent's memory.
func sameCommand(parent, child string) bool {
	ours, _ := os.ReadFile("/proc/" + parent + "/cmdline")
	theirs, _ := os.ReadFile("/proc/" + child + "/cmdline")
	return bytes.Equal(ours, theirs)
}

// procField returns the first value of that name in a file of "name: value" lines, or "".
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", err
}

func procBytes(path, name string) (int64, error) {
	value, err := procField(path, name)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(strings.TrimSuffix(value, " kB"), 10, 64)
	return kib << 10, err
}

// median returns the middle value, or the greater of the middle two.
func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
