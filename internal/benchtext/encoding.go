package benchtext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const sniffed = 8 << 10

// decode turns the input to UTF-8, and reports whether it was a wider encoding.
func decode(r io.Reader) (text io.Reader, wide bool, err error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, err := buffered.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) || bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return nil, false, fmt.Errorf("%w; unpack it first", ErrBinary)
	}
	if enc := wideEncoding(head); enc != nil {
		if sample, _ := enc.NewDecoder().Bytes(head); isBinary(sample) {
			return nil, false, ErrBinary
		}
		return enc.NewDecoder().Reader(buffered), true, nil
	}
	if isBinary(head) {
		return nil, false, ErrBinary
	}
	return buffered, false, nil
}

// wideEncoding goes by the byte order mark, or else by where the zeros fall.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	start := head[:min(len(head), 64)]
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(n int) bool { return n > len(start)*3/8 }
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), mostly(zeros[1]) && zeros[0] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), mostly(zeros[0]) && zeros[1] == 0:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	}
	return nil
}

// isBinary tolerates the odd control byte, which logs have, and any number
// after a line of benchmark text, which an appended run in UTF-16 brings.
func isBinary(head []byte) bool {
	controls := 0
	for _, b := range head {
		if b < ' ' && !bytes.ContainsRune([]byte("\t\n\v\f\r\x1b\x16"), rune(b)) {
			controls++
		}
	}
	if first := bytes.IndexByte(head, 0); first > 0 && bytes.Contains(head[:first], []byte(" ns/op")) {
		return false
	}
	return controls > 2+len(head)/25
}

// narrowText is " ns/op" in UTF-8 as it reads in UTF-16, at either offset and byte order.
var narrowText = [][]byte{[]byte("\u6e20\u2f73\u706f"), []byte("\u736e\u6f2f"), []byte("\u206e\u732f\u6f70"), []byte("\u6e73\u2f6f")}

func holdsNarrowText(line []byte) bool {
	for _, garbled := range narrowText {
		if bytes.Contains(line, garbled) {
			return true
		}
	}
	return false
}

// A splitter cuts what is written to it into lines, at LF, CRLF or a lone CR.
// Lines may be of any length.
type splitter struct {
	each    func(line []byte, whole bool)
	number  int
	partial []byte
	afterCR bool
}

func (s *splitter) Write(data []byte) (int, error) {
	hasCR := bytes.IndexByte(data, '\r') >= 0
	for rest := data; len(rest) > 0; {
		var end int
		if hasCR {
			end = bytes.IndexAny(rest, "\r\n")
		} else {
			end = bytes.IndexByte(rest, '\n')
		}
		if end < 0 {
			s.partial, s.afterCR = append(s.partial, rest...), false
			break
		}
		if secondHalf := s.afterCR && end == 0 && rest[0] == '\n'; !secondHalf {
			s.emit(rest[:end], true)
		}
		s.afterCR, rest = rest[end] == '\r', rest[end+1:]
	}
	return len(data), nil
}

func (s *splitter) emit(line []byte, whole bool) {
	if len(s.partial) > 0 {
		line = append(s.partial, line...)
		s.partial = line[:0]
	}
	s.number++
	s.each(line, whole)
}

// flush hands over a last line that has no end.
func (s *splitter) flush() {
	if len(s.partial) > 0 {
		s.emit(nil, false)
	}
}

// terminalCode matches colors, cursor moves, titles and links, also as pagers
// and web pages spell the escape.
var terminalCode = regexp.MustCompile(`(?:\x1b|␛|\^\[)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-~])`)

// scrub leaves a line as plain UTF-8, with nothing invisible in it.
func scrub(line []byte) []byte {
	plain := true
	for _, b := range line {
		if b >= 0x7f || b < ' ' && b != '\t' || b == '^' {
			plain = false
			break
		}
	}
	if plain {
		return line
	}
	if !utf8.Valid(line) {
		line, _ = charmap.Windows1252.NewDecoder().Bytes(bytes.TrimPrefix(line, []byte("\xff\xfe")))
	}
	return bytes.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, terminalCode.ReplaceAll(line, nil))
}
