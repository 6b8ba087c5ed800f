//go:build !linux

package agent

import (
	"errors"
	"time"
)

func contendDenied() time.Duration { return 0 }

func contendPin() error { return errors.ErrUnsupported }
