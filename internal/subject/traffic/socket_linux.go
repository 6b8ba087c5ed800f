package traffic

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A socket is a TCP connection as the kernel has it.
type socket struct {
	conn net.Conn
	raw  syscall.RawConn

	// The exchange under way. It is kept here so that none allocates.
	step           func(fd uintptr) (done bool)
	request, reply []byte
	n              int
	errno          syscall.Errno
}

func newSocket(conn net.Conn) *socket {
	s := &socket{conn: conn}
	s.raw, _ = conn.(*net.TCPConn).SyscallConn() // only a nil connection fails
	s.step = s.writeThenRead
	return s
}

// exchange writes a request, and reads the start of its reply. net.Conn would
// try to read at once, and in vain; this waits first, which saves one system call in three.
func (s *socket) exchange(request, reply []byte) (n int, writeErr, readErr error) {
	s.request, s.reply = request, reply
	switch err := s.raw.Read(s.step); {
	case errors.Is(err, os.ErrDeadlineExceeded) && peek(s.conn) == ended:
		// An end of the stream that came just before the request wakes nobody.
		return 0, nil, io.EOF
	case err != nil:
		return 0, nil, err
	case len(s.request) > 0: // the socket is full, or broken
		_, writeErr = s.conn.Write(s.request)
		n, readErr = s.conn.Read(reply)
		return n, writeErr, readErr
	case s.errno != 0:
		return 0, nil, &net.OpError{Op: "read", Net: "tcp", Err: s.errno}
	case s.n == 0:
		return 0, nil, io.EOF
	}
	return s.n, nil, nil
}

// writeThenRead is called at once, and again whenever the socket has become readable.
func (s *socket) writeThenRead(fd uintptr) (done bool) {
	if len(s.request) > 0 {
		if n, errno := transfer(unix.SYS_SENDTO, fd, s.request, unix.MSG_NOSIGNAL); errno == 0 {
			s.request = s.request[n:]
		}
		return len(s.request) > 0
	}
	s.n, s.errno = transfer(unix.SYS_RECVFROM, fd, s.reply, 0)
	return s.errno != unix.EAGAIN
}

// transfer sends or receives without telling the scheduler, which is safe since the socket
// never blocks. Told, it would take a slow send for a blocked one, and wake another thread.
func transfer(call, fd uintptr, data []byte, flags uintptr) (int, syscall.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), flags, 0, 0)
		if errno != unix.EINTR {
			return int(n), errno
		}
	}
}

// hasUnacknowledged reports whether the peer has yet to confirm something that was written.
func (s *socket) hasUnacknowledged() bool {
	var bytes int
	_ = s.raw.Control(func(fd uintptr) { bytes, _ = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) }) // zero if unknown
	return bytes > 0
}
