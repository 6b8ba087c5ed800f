package service

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"time"
)

// A meter asks the guest inside a server what that has used.
type meter struct {
	listener *net.TCPListener
	conn     net.Conn
	replies  *bufio.Reader
}

// A usage is what a server has used since it started.
type usage struct {
	cpu           time.Duration
	bytes, allocs int64
}

func (u usage) since(before usage) usage {
	return usage{u.cpu - before.cpu, u.bytes - before.bytes, u.allocs - before.allocs}
}

func newMeter() (*meter, error) {
	listener, err := listen(0)
	if err != nil {
		return nil, err
	}
	return &meter{listener: listener.(*net.TCPListener)}, nil
}

func (m *meter) address() string { return m.listener.Addr().String() }

// read needs the server awake. The guest connected as the server started.
func (m *meter) read(timeout time.Duration) (u usage, err error) {
	deadline := time.Now().Add(timeout)
	if m.conn == nil {
		_ = m.listener.SetDeadline(deadline)
		if m.conn, err = m.listener.Accept(); err != nil {
			return u, err
		}
		m.replies = bufio.NewReader(m.conn)
	}
	_, writeErr := m.conn.Write([]byte{0})
	if err := errors.Join(writeErr, m.conn.SetReadDeadline(deadline)); err != nil {
		return u, err
	}
	_, err = fmt.Fscanln(m.replies, &u.cpu, &u.bytes, &u.allocs)
	return u, err
}

func (m *meter) close() {
	_ = m.listener.Close()
	if m.conn != nil {
		_ = m.conn.Close()
	}
}
