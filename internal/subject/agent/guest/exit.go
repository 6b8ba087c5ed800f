//go:build ignore

package guest

import _ "unsafe" // for go:linkname

// An exitHook is laid out as the runtime's is.
type exitHook struct {
	run       func()
	onFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

// atExit runs a function when main returns or os.Exit is called.
func atExit(run func()) { addExitHook(exitHook{run, true}) }
