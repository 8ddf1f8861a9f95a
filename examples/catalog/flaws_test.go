package catalog

import (
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
)

// A writer that dies between Save and DEL leaves the old product cached until its TTL ends.
func TestWriterCrashIsAKnownFlaw(t *testing.T) {
	properties.ExpectViolation(t, newCatalog, races.WriterCrash(), properties.Converges())
}
