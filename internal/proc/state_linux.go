package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// CanSeeThreads says whether AtWork knows anything on this system.
const CanSeeThreads = true

// A Worker is the thread that does most of a process's work.
type Worker struct {
	// CPU is where it ran last.
	CPU int

	id       int
	siblings []int
}

// AtWork returns the busiest of a process's threads that are running, or wait only for a CPU.
func AtWork(pid int) (w Worker, found bool) {
	// These count from the field after the program's name, which is in parentheses and may hold anything.
	const state, userTicks, processor = 0, 11, 36
	most := -1
	w.siblings = threadsOf(pid)
	for _, id := range w.siblings {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", pid, id))
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= processor || string(fields[state]) != "R" {
			continue
		}
		if ticks, _ := strconv.Atoi(string(fields[userTicks])); ticks > most {
			most, w.id = ticks, id
			w.CPU, _ = strconv.Atoi(string(fields[processor]))
		}
	}
	return w, most >= 0
}

func threadsOf(pid int) (ids []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// ThawOn undoes Freeze, and has the process's worker wake on a given CPU. It is then as free to move as before.
func ThawOn(pid int, w Worker, cpu int) {
	var usual, seat unix.CPUSet
	seat.Set(cpu)
	seated := w.id > 0 && unix.SchedGetaffinity(w.id, &usual) == nil && usual.IsSet(cpu) &&
		unix.SchedSetaffinity(w.id, &seat) == nil
	if Thaw(pid); !seated {
		return
	}
	_ = unix.SchedSetaffinity(w.id, &usual)
	for _, id := range threadsOf(pid) {
		if !slices.Contains(w.siblings, id) { // it may have been born on the seat
			_ = unix.SchedSetaffinity(id, &usual)
		}
	}
}
