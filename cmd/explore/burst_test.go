package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

func TestBurstPrintsOneObjectAndWritesAPage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "burst.html")
	var out bytes.Buffer
	cmd := newBurstCommand()
	cmd.SetOut(&out)
	cmd.SetArgs([]string{"--strategy", "single-flight", "--callers", "100", "--instances", "2", "--json", "--html", page})
	redistest.Require(t, cmd.ExecuteContext(t.Context()))

	var printed struct{ Loads int }
	if err := json.Unmarshal(out.Bytes(), &printed); err != nil || printed.Loads != 2 {
		t.Errorf("got %s (%v), want 2 loads", &out, err)
	}
	if html, err := os.ReadFile(page); !bytes.Contains(html, []byte("10% jitter")) {
		t.Errorf("the page has no chart of expiry spread (%v)", err)
	}
}
