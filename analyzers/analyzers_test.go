package analyzers_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/contend/contend/analyzers"
)

func TestFixtures(t *testing.T) {
	if testing.Short() {
		t.Skip("type-checks net/http from source")
	}
	for _, check := range analyzers.All() {
		t.Run(check.Name, func(t *testing.T) {
			t.Parallel()
			analysistest.Run(t, analysistest.TestData(), check, check.Name)
		})
	}
}
