package proc

import (
	"os"
	"syscall"
)

// PeakMemory is the most memory that an ended child had resident, in bytes.
func PeakMemory(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return usage.Maxrss
	}
	return 0
}
