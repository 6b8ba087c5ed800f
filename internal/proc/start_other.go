//go:build !linux

package proc

import (
	"errors"
	"os/exec"
)

func start(cmd *exec.Cmd, _ []int) error { return cmd.Start() }

// PinnableCPUs lists the CPUs that a child may be bound to.
func PinnableCPUs() ([]int, error) {
	return nil, errors.New("binding to CPUs works only on Linux")
}
