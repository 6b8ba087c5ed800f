package relay

import "io"

// Forward copies a small message through a buffer of its own.
func Forward(dst io.Writer, src io.Reader) error {
	buf := make([]byte, 32<<10)
	n, err := src.Read(buf)
	if err == nil {
		_, err = dst.Write(buf[:n])
	}
	return err
}
