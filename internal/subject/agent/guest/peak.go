//go:build ignore

package guest

import (
	"bytes"
	"os"
)

// The peak that Linux gives to a waiting parent is never below the parent's
// own. The one in /proc is the program's alone, and is gone once it has exited.
func init() {
	path := Take(PeakVariable)
	if path == "" {
		return
	}
	atExit(func() {
		status, _ := os.ReadFile("/proc/self/status")
		if at := bytes.Index(status, []byte("VmHWM:")); at >= 0 {
			_ = os.WriteFile(path, bytes.Fields(status[at:])[1], 0600)
		}
	})
}
