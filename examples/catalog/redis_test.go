package catalog

import (
	"path/filepath"
	"testing"

	"github.com/cachecheck/cachecheck/realredis"
)

func TestSavedFailureOnRedis(t *testing.T) {
	saved, _ := filepath.Glob("testdata/cachecheck/TestCache/*.json")
	if len(saved) == 0 {
		t.Fatal("TestCache has saved no failure")
	}
	realredis.Replay(t, newCatalog, saved[0])
}
