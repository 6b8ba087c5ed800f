//go:build ignore

package guest

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// A program's CPU time includes that of the processes it waited for, which its own profile cannot show.
// Files are initialized in the order of their names, so the settings have not been taken yet.
func init() {
	if os.Getenv(PassVariable) != CPUPass {
		return
	}
	path := filepath.Join(os.Getenv(FolderVariable), ChildrenFile)
	atExit(func() {
		var used syscall.Rusage
		if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used) == nil {
			_ = os.WriteFile(path, []byte(strconv.FormatInt(used.Utime.Nano()+used.Stime.Nano(), 10)), 0600)
		}
	})
}
