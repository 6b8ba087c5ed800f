package traffic

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"
)

const (
	readBuffer = 4 << 10
	// uploadGrace lets an upload end that the server has answered already.
	uploadGrace = 100 * time.Millisecond
)

// An endpoint is a server to connect to.
type endpoint struct {
	address, name string
	secure        bool
}

// An origin is what all HTTP/1.1 clients know of an endpoint.
type origin struct {
	endpoint
	tls   *tls.Config
	habit closingHabit
}

// A conn is a connection for HTTP/1.1.
type conn struct {
	net.Conn
	origin *origin
	socket *socket
	in     *bufio.Reader

	answers   int64
	idleSince time.Time
	// guessAtDial is what the origin's habit was thought to be before this connection could suggest anything.
	guessAtDial int64

	held     []byte     // a request that the next Read sends
	upload   chan error // of a large request, until it has ended
	writeErr error
	readErr  error // the parser words errors anew, and hides their kind
}

func (o *origin) dial(ctx context.Context, deadline time.Time) (*conn, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", o.address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw, origin: o, socket: newSocket(raw), idleSince: time.Now(), guessAtDial: o.habit.guess.Load()}
	c.in = bufio.NewReaderSize(c, readBuffer)
	if o.secure {
		config := o.tls.Clone()
		config.ServerName = o.name
		secure := tls.Client(raw, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, errors.Join(err, raw.Close())
		}
		c.Conn = secure
	}
	return c, nil
}

// send starts a request. A failure to write is not the last word, since the
// server may have answered before it closed. A large body is written beside the
// reading, since the server may answer without taking it all.
func (c *conn) send(start, large []byte) {
	c.writeErr = nil
	switch {
	case large != nil:
		done := make(chan error, 1)
		c.upload = done
		go func() {
			_, err := (&net.Buffers{start, large}).WriteTo(c.Conn)
			done <- err
		}()
	case c.origin.secure:
		_, c.writeErr = c.Write(start)
	default:
		c.held = start
	}
}

func (c *conn) Read(p []byte) (n int, err error) {
	if request := c.held; request != nil {
		c.held = nil
		n, c.writeErr, c.readErr = c.socket.exchange(request, p)
	} else {
		n, c.readErr = c.Conn.Read(p)
	}
	return n, c.readErr
}

// finish ends an exchange, and reports whether the connection can still be kept.
func (c *conn) finish(keep bool, ended time.Time) bool {
	c.answers, c.idleSince = c.answers+1, ended
	if keep && c.upload != nil {
		select {
		case c.writeErr = <-c.upload:
			c.upload = nil
		case <-time.After(uploadGrace):
			return false
		}
	}
	return keep && c.writeErr == nil
}

// awaitUpload frees the request's bytes, once a connection that is not kept has been closed.
func (c *conn) awaitUpload() {
	if c.upload != nil {
		<-c.upload
		c.upload = nil
	}
}
