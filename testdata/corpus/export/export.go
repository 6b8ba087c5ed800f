package export

import (
	"bytes"
	"compress/gzip"
	"io"
)

func writeRows(w *io.PipeWriter, rows int) {
	row := bytes.Repeat([]byte("2026-01-02,widget,12,3.50\n"), 600)
	for i := range rows {
		row[i%len(row)]++
		w.Write(row)
	}
	w.Close()
}

func compress(r io.Reader) {
	z, _ := gzip.NewWriterLevel(io.Discard, gzip.BestCompression)
	io.Copy(z, r)
	z.Close()
}

// Export streams rows through a compressor.
func Export(rows int) {
	r, w := io.Pipe()
	go writeRows(w, rows)
	compress(r)
}
