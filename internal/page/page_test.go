package page

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/rows"
	"github.com/cachecheck/cachecheck/internal/tracetest"
)

func TestSpansFollowTheTrace(t *testing.T) {
	v := newTimeline(tracetest.Faulty(1))
	got := map[string][]string{}
	between := func(from, to int) string { return v.Lines[from-1].Text + " .. " + v.Lines[to-1].Text }
	for _, s := range v.Spans {
		got[s.Kind] = append(got[s.Kind], between(s.From, s.To))
	}
	for _, b := range v.Redis.Boxes {
		got[b.Note] = append(got[b.Note], between(b.From, b.To+1))
	}
	want := map[string][]string{
		"call": {
			"reader 1 calls Get k .. reader 1 returns v1", "reader 2 calls Get k .. instance 2 crashes",
			"reader 3 calls Get k .. instance 2 crashes", "writer 1 calls Put k v2 .. writer 1 returns",
		},
		"pause":    {"instance 1 pauses .. instance 1 resumes"},
		"crash":    {"instance 2 crashes .. instance 2 crashes"},
		"outage":   {"Redis goes down and stops answering .. Redis is back, with its data"},
		"flight":   {"instance 1 pauses .. load k"},
		"lease 2s": {"SET lock:k 009f3… NX PX 2000 .. lock:k expires"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func (b *browser) openTrace(trace *model.Trace, fragment string) {
	path := filepath.Join(b.t.TempDir(), "trace.html")
	check(b.t, WriteTrace(path, trace))
	b.open(path, fragment)
}

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*browser){
		"stepping": stepping, "long trace": longTrace, "hostile text": hostileText, "matrix": matrixCells, "themes": themes,
	} {
		t.Run(name, func(t *testing.T) {
			b.t, b.noise = t, nil
			test(b)
			if b.noise != nil {
				t.Errorf("the page is not quiet: %s", strings.Join(b.noise, "\n"))
			}
		})
	}
}

func stepping(b *browser) {
	b.openTrace(tracetest.StaleFill(), "")
	b.expect("#position", "Step 1 of 7")
	b.expect("#keys", "empty")
	b.expect("#rows", "k = v1")
	b.press("ArrowLeft", "ArrowRight", "ArrowDown")
	b.expect("#position", "Step 3 of 7")
	b.expect("#rows", "k = v2")
	b.expect("#site", "shop/cache.go:21")
	b.expect("#source", "c.next(ctx, key)")
	b.press("End", "ArrowRight")
	b.expect(".current.violation", "7")
	b.expect(".verdict", "reader 2 returned v1")
	b.expect("#keys", "k = v1")
	b.press("ArrowUp")
	b.click("#previous")
	b.expect("#keys", "empty")
	b.await(`location.hash === "#step=5"`)
	b.click(".band")
	b.expect("#position", "Step 1 of 7")
}

func longTrace(b *browser) {
	const inView = `(r => r.top > 0 && r.bottom < innerHeight)(document.querySelector(".current").getBoundingClientRect())`
	b.openTrace(tracetest.Faulty(20), "step=156")
	b.expect("#position", "Step 156 of 300")
	b.expect("#phrases", "GET k → nil ×50")
	b.await(inView)
	b.press("End")
	b.expect("#script", "redis.call('DEL', KEYS[1])")
	b.await(inView)
}

func (b *browser) expectInert() {
	b.t.Helper()
	if text := strings.NewReplacer("\t", "", "→\u00a0", "").Replace(b.eval("document.title + document.body.innerText")); !tracetest.IsInert(text) {
		b.t.Errorf("the page shows %q", text)
	}
	if got := b.eval(`document.querySelectorAll("img, script").length`); got != "2" {
		b.t.Errorf("the page has %s scripts and images, want its own 2 scripts", got)
	}
}

func hostileText(b *browser) {
	b.openTrace(tracetest.Hostile(), "")
	for range 5 {
		b.expectInert()
		b.press("ArrowRight")
	}
	for _, selector := range []string{"#title", "#message", "#advice", "#site", "#source", "#keys", "#rows", "#phrases", ".verdict"} {
		b.expect(selector, rows.Escape(tracetest.Nasty))
	}
}

func matrixCells(b *browser) {
	const nasty = tracetest.Nasty + `"'`
	path := filepath.Join(b.t.TempDir(), "matrix.html")
	check(b.t, WriteMatrix(path, append(tracetest.Cells(),
		model.Cell{Strategy: nasty, Race: "leader-pause", Verdict: model.Violated, Property: nasty},
		model.Cell{Strategy: "naive", Race: nasty, Verdict: model.Incomplete, Reason: nasty})))
	b.open(path, "")
	b.expectInert()
	b.expect("#matrix", "the budget of 30s is spent")
	for property, steps := range map[string]string{"no-stale-after-write": "7", "monotonic-reads": "15"} {
		link := `td[title*="` + property + `"] a`
		b.eval("document.querySelector('" + link + "').scrollIntoView()")
		b.click(link)
		b.await(`!document.getElementById("trace").hidden`)
		b.press("ArrowRight")
		b.expect("#title", property)
		b.expect("#position", "Step 2 of "+steps)
		b.press("Escape")
		b.await(`!document.getElementById("matrix").hidden`)
	}
}

func themes(b *browser) {
	const isLight = `(getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)")`
	b.openTrace(tracetest.StaleFill(), "")
	b.call("Emulation.setEmulatedMedia", `{"features":[{"name":"prefers-color-scheme","value":"dark"}]}`)
	b.await("!" + isLight)
	b.click("#theme")
	b.await(isLight)
}
