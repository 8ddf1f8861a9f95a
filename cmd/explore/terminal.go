package main

import (
	"os"
	"time"

	"github.com/fatih/color"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/cachecheck/cachecheck/internal/report"
)

func style() report.Style {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0, and so the default, off a terminal
	return report.Style{Colour: !color.NoColor, Width: width}
}

// newProgress returns a bar that shows only on a terminal. A total of -1 makes it a spinner.
func newProgress(total int, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, append(options,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)...)
}
