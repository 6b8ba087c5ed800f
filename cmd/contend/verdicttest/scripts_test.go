// The scripts here are about what compare says of benchmarks, and of their causes.
package verdicttest

import (
	"testing"

	"github.com/contend/contend/internal/testutil/scripttest"
)

func TestMain(m *testing.M)    { scripttest.Main(m) }
func TestScripts(t *testing.T) { scripttest.Run(t) }
