package worker

import (
	"fmt"
	"os"
	"strings"

	"github.com/cachecheck/cachecheck/internal/instance"
	"github.com/cachecheck/cachecheck/internal/overlay"
)

const usesNetwork = "a Redis client of your own needs Env.Dialer as its Dialer and a loopback IP literal as its Addr, " +
	"and nothing else may use the network; the code opens a socket or resolves a name"

// causeOfDeath reads from what a worker printed why it ended. It sets exited if the code called
// os.Exit, from a line that only the patched runtime can tell.
func causeOfDeath(printed string, state *os.ProcessState) (failure *instance.Failure, exited bool) {
	printed = "\n" + printed
	before, cause, report := lastReport(printed)
	failure = &instance.Failure{Kind: instance.Panicked, Site: instance.PanicSite(report)}
	switch {
	case strings.HasPrefix(cause, "SIGSYS"):
		failure.Kind, failure.Text = instance.Unsupported, usesNetwork
	case strings.Contains(cause, "synctest") || strings.Contains(cause, "bubble"):
		failure.Kind, failure.Text = instance.Diverged, "the code shares a channel or timer with a goroutine that its factory did not start"
	case cause == "" || strings.Contains(cause, overlay.ExitMessage):
		failure.Text, exited = fmt.Sprintf("the code ended its process (%v)", state), cause == "" && state.Exited()
		if cause != "" {
			failure.Text = overlay.ExitMessage
		}
		if before = strings.TrimSpace(before); before != "" {
			failure.Text += fmt.Sprintf(" after printing %.300q", before[strings.LastIndexByte(before, '\n')+1:])
		}
	default:
		failure.Text = fmt.Sprintf("a goroutine killed the process with %.300s", cause)
	}
	return failure, exited
}

// lastReport splits a process's output at the runtime's report of a crash, whose first line is cause.
func lastReport(printed string) (before, cause, report string) {
	at := max(strings.LastIndex(printed, "\nfatal error: "), strings.LastIndex(printed, "\npanic: "), strings.LastIndex(printed, "\nSIGSYS: "))
	if at < 0 || !strings.Contains(printed[at:], "\ngoroutine ") {
		return printed, "", ""
	}
	cause, report, _ = strings.Cut(printed[at+1:], "\n")
	// A fatal error lists every goroutine, the culprit first.
	if first := strings.Index(report, "\ngoroutine "); first >= 0 && !strings.HasPrefix(cause, "panic") {
		report, _, _ = strings.Cut(report[first:], "\n\n")
	}
	return printed[:at], cause, report
}
