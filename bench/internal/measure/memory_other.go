//go:build !linux

package measure

import "os"

func peakMegabytes(*os.ProcessState) float64 { return 0 }
