package overlay

import (
	_ "embed" // for the file that joins the runtime
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed runtime.go.txt
var addedToRuntime string

// ExitMessage is the fatal error that the patched runtime makes of an os.Exit inside a bubble.
const ExitMessage = "the code called os.Exit"

// edit replaces every occurrence of old in the files of GOROOT/src that match a pattern.
type edit struct{ files, old, new string }

const (
	mapFiles    = "internal/runtime/maps/*.go"
	runtimeRand = "//go:linkname runtime_rand runtime.rand\n"
)

var edits = []edit{
	// A wait for a mutex is idle, and real time does not decide who gets it next.
	{"runtime/runtime2.go", "var isIdleInSynctest = [len(waitReasonStrings)]bool{",
		"var isIdleInSynctest = [len(waitReasonStrings)]bool{ waitReasonSyncMutexLock: true," +
			" waitReasonSyncRWMutexLock: true, waitReasonSyncRWMutexRLock: true,"},
	{"runtime/sema.go", "func internal_sync_nanotime() int64 {",
		"func internal_sync_nanotime() int64 { if getg().bubble != nil { return 1 };"},

	// An exit prints its stack.
	{"runtime/proc.go", "func os_beforeExit(exitCode int) {",
		"func os_beforeExit(exitCode int) { if getg().bubble != nil { fatal(" + strconv.Quote(ExitMessage) + ") };"},

	// Random choices come from the bubble's seeds.
	{"runtime/synctest.go", "// other sources of activity\n}", "// other sources of activity\nseeds bubbleSeeds }"},
	{"math/rand/v2/rand.go", runtimeRand, "//go:linkname runtime_rand runtime.seededDraw\n"},
	{"hash/maphash/maphash_runtime.go", runtimeRand, "//go:linkname runtime_rand runtime.seededMaphash\n"},
	{"runtime/select.go", "allSynctest := true", "allSynctest, seed := true, seededSelect(sys.GetCallerPC())"},
	{"runtime/select.go", "cheaprandn(uint32(norder + 1))", "seededValue(seed, uint64(norder)) % uint64(norder+1)"},
	{"runtime/time.go", "t.rand = cheaprand()", "t.rand = seededTimerRank()"},
	{"runtime/rand.go", "func maps_rand() uint64 {\n\treturn rand()", "func maps_rand() uint64 {\n\treturn seededMapOffset()"},

	// A key hashes alike in every map and process. Compiled code seeds some maps itself, so the
	// seed is ignored, and renamed so that a use that these edits miss does not compile.
	{"runtime/alg.go", "bootstrapRand()", "seededValue(0, uint64(i))"},
	{"internal/sync/hashtriemap.go", "ht.seed = uintptr(runtime_rand())", "ht.seed = 0"},
	{mapFiles, "\tseed uintptr", "\tunusedSeed uintptr"},
	{mapFiles, "m.seed = ", "m.unusedSeed = "},
	{mapFiles, ", m.seed)", ", 0)"},

	// Only the bubble decides the order of its goroutines: not the time slice, a brief system call,
	// a goroutine outside it, or the turn of the global queue. One that spins for a second yields.
	{"runtime/proc.go", "const forcePreemptNS = 10 * 1000 * 1000", "const forcePreemptNS = 1000 * 1000 * 1000"},
	{"runtime/proc.go", "if runqempty(pp) && sched.nmspinning.Load()+sched.npidle.Load() > 0 && pd.syscallwhen+10*1000*1000 > now {",
		"if thread.gp.bubble != nil && pd.syscallwhen+forcePreemptNS > now ||" +
			" runqempty(pp) && sched.nmspinning.Load()+sched.npidle.Load() > 0 && pd.syscallwhen+10*1000*1000 > now {"},
	{"runtime/proc.go", "if !haveSysmon && next {", "if next && (!haveSysmon || displacesBubble(pp, gp)) {"},
	{"runtime/proc.go", "if preempted && sched.gcwaiting.Load() {",
		"if !preempted && gp.bubble != nil { runqput(pp, gp, false) } else if preempted && sched.gcwaiting.Load() {"},
}

// patch returns the new text of each file that changes, by its path in src.
func patch(src fs.FS) (map[string]string, error) {
	patched := map[string]string{"runtime/cachecheck.go": addedToRuntime}
	for _, e := range edits {
		names, err := fs.Glob(src, e.files)
		if err != nil {
			return nil, err
		}
		applied := false
		for _, name := range names {
			text, ok := patched[name]
			if !ok {
				original, err := fs.ReadFile(src, name)
				if err != nil {
					return nil, err
				}
				text = string(original)
			}
			if strings.Contains(text, e.old) {
				patched[name], applied = strings.ReplaceAll(text, e.old, e.new), true
			}
		}
		if !applied {
			return nil, fmt.Errorf("%s does not contain %q", e.files, e.old)
		}
	}
	return patched, nil
}

// writeOverlay puts the patched files in dir and returns the file to give to go's -overlay flag.
// Go's build cache goes by their content, so dir may be different each time.
func writeOverlay(dir, src string, patched map[string]string) (string, error) {
	replace := map[string]string{}
	for name, text := range patched {
		copied := filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(copied, []byte(text), 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(src, name)] = copied
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o600)
}
