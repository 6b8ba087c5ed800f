//go:build !darwin

package proc

import "os"

// PeakMemory is unknown here. Linux does give a figure, but it is never below the parent's own peak.
func PeakMemory(*os.ProcessState) int64 { return 0 }
