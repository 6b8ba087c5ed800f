//go:build !linux

package proc

// CanSeeThreads says whether AtWork knows anything on this system.
const CanSeeThreads = false

// A Worker is the thread that does most of a process's work.
type Worker struct{ CPU int }

// AtWork finds none here.
func AtWork(int) (Worker, bool) { return Worker{}, false }

// ThawOn is Thaw here.
func ThawOn(pid int, _ Worker, _ int) { Thaw(pid) }
