// The scripts here are about what compare builds, and what a change reaches.
package buildtest

import (
	"testing"

	"github.com/contend/contend/internal/testutil/scripttest"
)

func TestMain(m *testing.M)    { scripttest.Main(m) }
func TestScripts(t *testing.T) { scripttest.Run(t) }
