//go:build unix

package traffic

import (
	"errors"
	"net"
	"syscall"
	"time"
)

// lookAfter this long, an idle connection may have been closed.
const lookAfter = time.Millisecond

// peek looks at a TCP connection without waiting, and takes nothing from it.
func peek(conn net.Conn) input {
	found := something
	raw, _ := conn.(*net.TCPConn).SyscallConn() // only a nil connection fails
	_ = raw.Control(func(fd uintptr) {
		var room [1]byte
		switch n, _, err := syscall.Recvfrom(int(fd), room[:], syscall.MSG_PEEK); {
		case errors.Is(err, syscall.EAGAIN):
			found = nothing
		case err == nil && n == 0:
			found = ended
		}
	})
	return found
}
