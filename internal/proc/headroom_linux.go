package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Unclaimed is the CPU time so far that other programs have not used, on the
// CPUs that this one may: idle time, its own, and that of its ended children.
// It is zero if the system does not say.
func Unclaimed() time.Duration {
	const tick = 10 * time.Millisecond // of /proc/stat, whatever the kernel's own is
	text, _ := os.ReadFile("/proc/stat")
	usable, _ := PinnableCPUs()
	var total time.Duration
	for line := range strings.Lines(string(text)) {
		var cpu int
		var user, nice, system, idle, waiting time.Duration
		if _, err := fmt.Sscanf(line, "cpu%d %d %d %d %d %d", &cpu, &user, &nice, &system, &idle, &waiting); err == nil && !strings.HasPrefix(line, "cpu ") && slices.Contains(usable, cpu) {
			total += (idle + waiting) * tick
		}
	}
	if total == 0 {
		return 0
	}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var use syscall.Rusage
		if syscall.Getrusage(who, &use) != nil {
			return 0
		}
		total += time.Duration(use.Utime.Nano() + use.Stime.Nano())
	}
	return total
}
