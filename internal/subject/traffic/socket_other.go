//go:build !linux

package traffic

import "net"

// A socket is what the system can say of a TCP connection: here, nothing more than net.Conn does.
type socket struct{ conn net.Conn }

func newSocket(conn net.Conn) *socket { return &socket{conn} }

func (s *socket) exchange(request, reply []byte) (n int, writeErr, readErr error) {
	_, writeErr = s.conn.Write(request)
	n, readErr = s.conn.Read(reply)
	return n, writeErr, readErr
}

func (*socket) hasUnacknowledged() bool { return false }
