// Package linedb is a database/sql driver for the backend's database, which answers a line with a line.
// A query may end with how long it is to take.
package linedb

import (
	"bufio"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
)

func init() { sql.Register("linedb", opener{}) }

type opener struct{}

func (opener) Open(addr string) (driver.Conn, error) {
	c, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	return &conn{c, bufio.NewReader(c)}, nil
}

type conn struct {
	net.Conn
	in *bufio.Reader
}

func (c *conn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (c *conn) Begin() (driver.Tx, error)           { return c, nil }
func (c *conn) Commit() error                       { return nil }
func (c *conn) Rollback() error                     { return nil }

func (c *conn) QueryContext(_ context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	if _, err := io.WriteString(c, query+"\n"); err != nil {
		return nil, err
	}
	line, err := c.in.ReadString('\n')
	return &row{value: line}, err
}

type row struct {
	value string
	read  bool
}

func (*row) Columns() []string { return []string{"value"} }
func (*row) Close() error      { return nil }

func (r *row) Next(dest []driver.Value) error {
	if r.read {
		return io.EOF
	}
	dest[0], r.read = r.value, true
	return nil
}
