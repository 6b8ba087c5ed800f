//go:build unix

package proc

import (
	"os"
	"syscall"
)

func endGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

func endStragglers(p *os.Process) { endGroup(p) }

func requestDump(p *os.Process) bool { return p.Signal(syscall.SIGQUIT) == nil }
