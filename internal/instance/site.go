package instance

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

var (
	ownPackage   = reflect.TypeFor[session]().PkgPath()
	clockPackage = path.Join(ownPackage, "../../clock")
	// standardRoot is where the standard library's source was, or "" under -trimpath.
	standardRoot = func() string {
		file, _ := runtime.FuncForPC(reflect.ValueOf(os.Exit).Pointer()).FileLine(reflect.ValueOf(os.Exit).Pointer())
		return strings.TrimSuffix(file, "os/proc.go")
	}()
)

// isSubject reports whether a stack frame is in the code under test.
func isSubject(function, file string) bool {
	for _, machinery := range []string{
		ownPackage + ".", clockPackage + ".", path.Dir(ownPackage) + "/bubble.", path.Dir(ownPackage) + "/worker.",
		"github.com/redis/go-redis/", "golang.org/x/sync/",
	} {
		if strings.HasPrefix(function, machinery) {
			return false
		}
	}
	if standardRoot != "" {
		return !strings.HasPrefix(file, standardRoot)
	}
	first, _, _ := strings.Cut(file, "/")
	return strings.Contains(first, ".")
}

// place is where a stack is in the code under test.
type place struct {
	site       string
	runsScript bool // through go-redis's Script.Run
}

var placesByStack sync.Map

func here() place {
	var stack [64]uintptr
	n := runtime.Callers(4, stack[:])
	if known, ok := placesByStack.Load(stack); ok {
		return known.(place)
	}
	var p place
	for frames, more := runtime.CallersFrames(stack[:n]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "(*hooksMixin).process") {
			p.site = "" // the frames so far were of the client's hooks
		} else if p.site == "" && isSubject(frame.Function, frame.File) {
			p.site = frame.File + ":" + strconv.Itoa(frame.Line)
		}
		p.runsScript = p.runsScript || strings.Contains(frame.Function, "go-redis/v9.(*Script).Run")
	}
	placesByStack.Store(stack, p)
	return p
}

// callSite returns the file:line of the innermost caller in the code under test.
func callSite() string { return here().site }

// sender names the code that will get the reply to an EVALSHA.
func sender() string {
	if p := here(); !p.runsScript {
		return p.site
	}
	return "Script.Run"
}

// SiteInStack does for a printed stack what callSite does for the live one.
func SiteInStack(stack string) string {
	lines := strings.Split(stack, "\n")
	for i := 1; i < len(lines); i++ {
		if site, ok := strings.CutPrefix(lines[i], "\t"); ok && strings.Contains(site, ".go:") {
			site, _, _ = strings.Cut(site, " +0x")
			site, _, _ = strings.Cut(site, " fp=")
			if isSubject(strings.TrimPrefix(lines[i-1], "created by "), site) {
				return site
			}
		}
	}
	return ""
}

// PanicSite returns where a printed stack first panicked, skipping the code that passed it on.
func PanicSite(stack string) string {
	return SiteInStack(stack[max(0, strings.LastIndex(stack, "\npanic(")):])
}

// ShortSite cuts a site down to its folder, file and line.
func ShortSite(site string) string {
	if site == "" {
		return ""
	}
	return path.Join(path.Base(path.Dir(site)), path.Base(site))
}

// Stacks returns the printed stack of each goroutine that is in a bubble.
func Stacks() []string {
	buf := make([]byte, 8<<20)
	var stacks []string
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if strings.Contains(firstLine(stack), "synctest bubble") {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

// whereWaiting returns the site at which a call of this session is blocked, or else its factory.
func (s *session) whereWaiting() string {
	waiter := "(*session).invoke"
	if len(s.slots) == 1 {
		waiter = "(*session).boot"
	}
	stacks := Stacks() // the calling goroutine comes first
	_, ours, _ := strings.Cut(firstLine(stacks[0]), "synctest bubble")
	for _, stack := range stacks {
		if strings.HasSuffix(firstLine(stack), "synctest bubble"+ours) && strings.Contains(stack, waiter) {
			return SiteInStack(stack)
		}
	}
	return ""
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
