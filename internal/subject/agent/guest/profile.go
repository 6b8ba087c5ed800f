//go:build ignore

package guest

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
)

// Whatever fails here leaves a profile missing or empty, which its reader reports.
func init() {
	pass, folder := Take(PassVariable), Take(FolderVariable)
	create := func(name string) *os.File {
		file, _ := os.Create(filepath.Join(folder, name))
		return file
	}
	write := func(name string) { _ = pprof.Lookup(name).WriteTo(create(name), 0) }
	switch pass {
	case CPUPass:
		runtime.SetCPUProfileRate(997) // the first rate that is set holds
		if pprof.StartCPUProfile(create("cpu")) == nil {
			atExit(pprof.StopCPUProfile)
		}
	case AllocsPass:
		runtime.MemProfileRate, _ = strconv.Atoi(Take(AllocRateVariable))
		atExit(func() {
			runtime.GC() // the profile is as of the last collection
			write("allocs")
		})
	case WaitsPass:
		runtime.SetMutexProfileFraction(1)
		runtime.SetBlockProfileRate(10000)
		atExit(func() {
			write("mutex")
			write("block")
		})
	case TracePass:
		if trace.Start(create("trace")) == nil {
			atExit(trace.Stop)
		}
	}
}
