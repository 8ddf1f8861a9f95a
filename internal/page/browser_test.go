package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

// browser drives a headless Chromium through the DevTools protocol, over a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	messages *bufio.Reader
	session  string
	sent     int
	loaded   bool
	// noise holds what a quiet, offline page never causes: console output, errors, dialogs, requests.
	noise []string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	redistest.Require(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(), "--window-size=1280,800",
		"--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	check(t, err)
	messages, theirMessages, err := os.Pipe()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.ExtraFiles = []*os.File{theirCommands, theirMessages}
	// Chromium quits when its pipe closes. Its children hold stderr until they too are done.
	cmd.Cancel, cmd.WaitDelay, cmd.Stderr = commands.Close, 10*time.Second, io.Discard
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait()
		messages.Close()
	})
	theirCommands.Close()
	theirMessages.Close()
	check(t, messages.SetReadDeadline(time.Now().Add(3*time.Minute)))

	b := &browser{t: t, commands: commands, messages: bufio.NewReader(messages)}
	target := b.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"targetId":%q,"flatten":true}`, target).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", `{}`)
	}
	return b
}

type reply struct {
	TargetID, SessionID string
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
}

type message struct {
	ID            int
	Method        string
	Params, Error json.RawMessage
	Result        reply
}

func (b *browser) receive() (m message) {
	data, err := b.messages.ReadBytes(0)
	check(b.t, err)
	check(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		if strings.Contains(string(m.Params), `"type":"Document"`) {
			break
		}
		fallthrough
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening":
		b.noise = append(b.noise, m.Method+" "+string(m.Params))
	}
	return m
}

func (b *browser) call(method, params string, args ...any) reply {
	b.t.Helper()
	b.sent++
	_, err := fmt.Fprintf(b.commands, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", b.sent, b.session, method, fmt.Sprintf(params, args...))
	check(b.t, err)
	for {
		if m := b.receive(); m.ID == b.sent {
			if m.Error != nil || m.Result.ExceptionDetails != nil {
				b.t.Fatalf("%s %v: %s%s", method, args, m.Error, m.Result.ExceptionDetails)
			}
			return m.Result
		}
	}
}

func (b *browser) open(path, fragment string) {
	b.loaded = false
	b.call("Page.navigate", `{"url":%q}`, (&url.URL{Scheme: "file", Path: path, Fragment: fragment}).String())
	for !b.loaded {
		b.receive()
	}
}

// eval returns the value of a JavaScript expression, as a string.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", `{"expression":%q,"awaitPromise":true}`, "Promise.resolve("+expression+").then(String)").Result.Value
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", `{"type":"keyDown","key":%q}`, key)
		b.call("Input.dispatchKeyEvent", `{"type":"keyUp","key":%q}`, key)
	}
}

// click presses the mouse in the middle of an element.
func (b *browser) click(selector string) {
	place := b.eval(fmt.Sprintf("(r => `\"x\":${r.x + r.width / 2},\"y\":${r.y + r.height / 2}`)(document.querySelector(%q).getBoundingClientRect())", selector))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", `{"type":%q,"button":"left","clickCount":1,%s}`, kind, place)
	}
}

// await waits until a JavaScript expression is true.
func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); b.eval(condition) != "true"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s", condition)
		}
	}
}

// expect checks that the visible text of an element holds some words.
func (b *browser) expect(selector, want string) {
	b.t.Helper()
	got := b.eval(fmt.Sprintf("(e => e.checkVisibility() ? e.innerText : '')(document.querySelector(%q))", selector))
	if !strings.Contains(got, want) {
		b.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}
