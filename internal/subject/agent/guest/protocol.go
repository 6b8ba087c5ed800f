// Package guest is compiled into a user's program or service; see agent.Guest.
//
// Only this file is a part of contend too. All must compile under the oldest
// language version that a go.mod can name, and do nothing unless their variable is set.
package guest

import "os"

// The settings that a guest reads.
const (
	// PeakVariable names a file. As a program exits, it writes its peak resident memory there, in KiB.
	PeakVariable = "CONTEND_PEAK"
	// PassVariable holds one of the passes, and FolderVariable the folder for its profiles.
	PassVariable   = "CONTEND_PASS"
	FolderVariable = "CONTEND_PASS_FOLDER"
	// AllocRateVariable holds the bytes between two samples of the pass over allocations.
	AllocRateVariable = "CONTEND_PASS_RATE"
	// MeterVariable holds an address that a service connects to. It answers each byte with a line:
	// its CPU time in nanoseconds, and the bytes and objects that it has allocated.
	MeterVariable = "CONTEND_METER"
	// PprofVariable holds the address at which a service serves /debug/pprof.
	PprofVariable = "CONTEND_PPROF"
)

// The passes over a program. Collectors distort each other, so each has runs of its own.
const (
	CPUPass    = "cpu"
	AllocsPass = "allocs"
	WaitsPass  = "waits"
	TracePass  = "trace"
)

// ChildrenFile lies beside a CPU profile, on Linux. It holds the CPU time of child processes, in nanoseconds.
const ChildrenFile = "children"

// Take returns a setting and removes it, so that a program which starts itself again reports only once.
func Take(variable string) string {
	value := os.Getenv(variable)
	_ = os.Unsetenv(variable)
	return value
}
