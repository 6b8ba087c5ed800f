// The scripts here are about services, programs and ranges of commits.
package subjecttest

import (
	"testing"

	"github.com/contend/contend/internal/testutil/scripttest"
)

func TestMain(m *testing.M)    { scripttest.Main(m) }
func TestScripts(t *testing.T) { scripttest.Run(t) }
