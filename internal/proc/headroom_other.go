//go:build !linux

package proc

import "time"

// Unclaimed is zero, since only Linux says how much CPU time other programs have left.
func Unclaimed() time.Duration { return 0 }
