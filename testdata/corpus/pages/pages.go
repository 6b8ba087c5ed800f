package pages

import (
	"bytes"
	"io"
	"sync"
)

const maxKept = 4 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func Write(w io.Writer, rows [][]byte) {
	buf := buffers.Get().(*bytes.Buffer)
	buf.Reset()
	for _, row := range rows {
		buf.Write(row)
	}
	w.Write(buf.Bytes())
	if buf.Cap() <= maxKept {
		buffers.Put(buf)
	}
}
