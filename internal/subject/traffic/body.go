package traffic

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"
)

// keptBuffer is the most memory that a connection holds on to between replies.
const keptBuffer = 1 << 20

// A replyBody reads the bodies of one client's HTTP replies, one at a time.
type replyBody struct {
	limit   int64
	limited io.LimitedReader
	raw     bytes.Buffer
	plain   []byte
}

// read takes a body to its end, and holds it only if asked to.
func (b *replyBody) read(from io.Reader, hold bool) error {
	to := io.Discard
	if hold {
		to = &b.raw
	}
	b.limited = io.LimitedReader{R: from, N: b.limit + 1}
	n, err := io.Copy(to, &b.limited)
	if n > b.limit {
		return errBodyTooLarge
	}
	return err
}

// readExactly holds a body of a known length.
func (b *replyBody) readExactly(from io.Reader, length int) error {
	b.limited = io.LimitedReader{R: from, N: int64(length)}
	if _, err := b.raw.ReadFrom(&b.limited); err != nil || b.limited.N == 0 {
		return err
	}
	return io.ErrUnexpectedEOF
}

// reset makes room for the next reply.
func (b *replyBody) reset() {
	b.raw.Reset()
	if b.raw.Cap()+cap(b.plain) > keptBuffer {
		b.raw, b.plain = bytes.Buffer{}, nil
	}
}

// decode undoes the Content-Encoding of the body that is held.
func (b *replyBody) decode(encoding string) (text []byte, err error) {
	text = b.raw.Bytes()
	if encoding == "" || len(text) == 0 {
		return text, nil
	}
	limit, room := int(min(b.limit, math.MaxInt32)), b.plain[:0]
	for _, coding := range slices.Backward(strings.Split(strings.ToLower(encoding), ",")) {
		switch strings.TrimSpace(coding) {
		case "identity":
			continue
		case "gzip", "x-gzip":
			text, err = fasthttp.AppendGunzipBytesWithLimit(room, text, limit)
		case "deflate":
			text, err = inflate(room, text, limit)
		case "br":
			text, err = fasthttp.AppendUnbrotliBytesWithLimit(room, text, limit)
		case "zstd":
			text, err = fasthttp.AppendUnzstdBytesWithLimit(room, text, limit)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return nil, err
		}
		b.plain, room = text, nil
	}
	return text, nil
}

// inflate also takes the bare stream, without zlib's header, that some servers call "deflate".
func inflate(to, data []byte, limit int) ([]byte, error) {
	text, err := fasthttp.AppendInflateBytesWithLimit(to, data, limit)
	if err == nil || errors.Is(err, fasthttp.ErrBodyTooLarge) {
		return text, err
	}
	text, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), int64(limit)+1))
	if len(text) > limit {
		return nil, fasthttp.ErrBodyTooLarge
	}
	return text, err
}
