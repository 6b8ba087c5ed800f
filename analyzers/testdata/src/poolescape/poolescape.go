package poolescape

import (
	"bytes"
	"io"
	"library"
	"sync"
)

var pool sync.Pool

func returnsBytes() []byte {
	b := pool.Get().(*bytes.Buffer)
	defer pool.Put(b)
	return b.Bytes() // want "returns memory of b"
}

func release(b *bytes.Buffer) { // want release:"putsBack"
	if b.Cap() > 1<<16 {
		return
	}
	pool.Put(b)
}

func returnsAReader() (io.Reader, error) {
	b := pool.Get().(*bytes.Buffer)
	defer func() { release(b) }()
	data := b.Bytes()
	return bytes.NewReader(data), nil // want "returns memory of b"
}

func returnsASlice(n int) []byte {
	p := pool.Get().(*[]byte)
	defer pool.Put(p)
	return append((*p)[:0], byte(n)) // want "returns memory of p"
}

func usedAfter() string {
	b := pool.Get().(*bytes.Buffer)
	pool.Put(b)
	return b.String() // want "b is used after line"
}

func aliasUsedAfter(w io.Writer) {
	b := pool.Get().(*bytes.Buffer)
	data := b.Bytes()
	release(b)
	w.Write(data) // want "data is memory of b"
}

func forgetsToReturn(failed bool) {
	b := library.Take()
	if failed {
		b.Free()
	}
	b.Data = nil // want "b is used after line"
}

type encoder struct{ out []byte }

func returnsAField() []byte {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	e.out = append(e.out[:0], 'x')
	return e.out // want "returns memory of e"
}

func handsItsFieldOver() []byte {
	e := pool.Get().(*encoder)
	out := e.out
	e.out = nil
	pool.Put(e)
	return out
}

func copies() (string, []byte, []byte) {
	b := pool.Get().(*bytes.Buffer)
	defer pool.Put(b)
	return b.String(), bytes.Clone(b.Bytes()), append([]byte(nil), b.Bytes()...)
}

func takesAnother(n int) {
	b := pool.Get().(*bytes.Buffer)
	for range n {
		pool.Put(b)
		b = pool.Get().(*bytes.Buffer)
		b.Reset()
	}
}

func leavesAfterPut(failed bool) *bytes.Buffer {
	b := pool.Get().(*bytes.Buffer)
	if failed {
		pool.Put(b)
		return nil
	}
	return b
}

func putsBackOnlyOnError() (b *bytes.Buffer, err error) {
	b = pool.Get().(*bytes.Buffer)
	defer func() {
		if err != nil {
			pool.Put(b)
		}
	}()
	return b, nil
}

type counted struct{ refs int }

func (c *counted) drop() {
	if c.refs--; c.refs == 0 {
		pool.Put(c)
	}
}

func stillReferred(c *counted) int { c.drop(); return c.refs }

func assertedAlias(w io.Writer) {
	v := pool.Get()
	data := v.([]byte)
	pool.Put(v)
	w.Write(data) // want "data is memory of v"
}
