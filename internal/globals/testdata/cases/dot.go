package cases

import . "github.com/cachecheck/cachecheck/internal/globals/testdata/other-dir"

type (
	BadDotImport     struct{}
	BadDotImportType struct{}
)

func (BadDotImport) M() int { return Total }
func (BadDotImportType) M() { Counter.Add(Counter{}) }
