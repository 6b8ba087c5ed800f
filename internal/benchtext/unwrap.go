package benchtext

import (
	"bytes"
	"encoding/json"
	"html"
	"regexp"
	"strconv"
)

// maxDepth bounds quoting within quoting, such as go test -json in a container's log.
const maxDepth = 3

// A stream is one sequence of lines. Text that its lines quote goes to inner
// streams, one for each package, since go test -json interleaves packages.
type stream struct {
	lines  splitter
	parser *parser
	depth  int

	inner   map[string]*stream
	order   []*stream
	current string // the package of the latest event
}

func newStream(c *collector, pkg string, depth int) *stream {
	s := &stream{parser: newParser(c, pkg), depth: depth, inner: map[string]*stream{}}
	s.lines.each = s.take
	return s
}

func (s *stream) take(line []byte, whole bool) {
	line = scrub(line)
	if s.depth < maxDepth && bytes.IndexByte(line, '"') >= 0 && s.unwrap(line) {
		return
	}
	if bytes.IndexByte(line, '&') >= 0 || bytes.IndexByte(line, '<') >= 0 {
		line = withoutMarkup(line)
	}
	s.parser.take(line, whole)
}

func (s *stream) close() {
	s.lines.flush()
	s.parser.close()
	for _, inner := range s.order {
		inner.close()
	}
}

func (s *stream) forward(pkg, text string) {
	inner := s.inner[pkg]
	if inner == nil {
		inner = newStream(s.parser.collector, pkg, s.depth+1)
		s.inner[pkg], s.order = inner, append(s.order, inner)
	}
	_, _ = inner.lines.Write([]byte(text))
}

// messageField opens the text of a structured log's line.
var messageField = regexp.MustCompile(`(?:"(?i:msg|message|textPayload|line|text)": ?|\b(?:msg|message)=)"`)

// unwrap forwards the text that a line quotes, and reports whether it did.
// It goes by field rather than by object, so that prefixed and pretty-printed
// JSON read alike.
func (s *stream) unwrap(line []byte) bool {
	if quoted, ok := field(line, `"log":`); ok {
		return s.forwardQuoted("", quoted, "")
	}
	if quoted, ok := field(line, `"Package":`); ok {
		s.current, _ = unquote(quoted)
	}
	if quoted, ok := field(line, `"Output":`); ok {
		return s.forwardQuoted(s.current, quoted, "")
	}
	if bytes.Contains(line, []byte(`"Action":`)) {
		return true
	}
	// In the middle of a result, a structured line is the benchmark's own logging.
	if s.parser.waiting() {
		return false
	}
	trimmed := bytes.TrimRight(bytes.TrimSpace(line), ",")
	if at := messageField.FindIndex(line); at != nil && !bytes.Contains(line[:at[0]], marker) {
		return s.forwardQuoted("", line[at[1]-1:], "\n")
	}
	if open := bytes.IndexByte(trimmed, '"'); trimmed[len(trimmed)-1] == '"' && !bytes.Contains(trimmed[:open], marker) {
		if text, ok := unquote(trimmed[open:]); ok && closingQuote(trimmed[open:]) == len(trimmed)-open-1 && isDecoration(trimmed[:open]) {
			s.forward("", text+"\n")
			return true
		}
	}
	return false
}

func (s *stream) forwardQuoted(pkg string, quoted []byte, end string) bool {
	if text, ok := unquote(quoted); ok {
		s.forward(pkg, text+end)
	} else {
		s.parser.note(cutLine)
	}
	return true
}

// field returns the rest of a line from the opening quote of a string field.
func field(line []byte, key string) ([]byte, bool) {
	_, rest, ok := bytes.Cut(line, []byte(key))
	rest = bytes.TrimLeft(rest, " ")
	return rest, ok && bytes.HasPrefix(rest, []byte(`"`))
}

func closingQuote(quoted []byte) int {
	for i := 1; i < len(quoted); i++ {
		switch quoted[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return -1
}

// unquote reads the Go or JSON string that text starts with.
func unquote(quoted []byte) (text string, ok bool) {
	quoted = quoted[:closingQuote(quoted)+1]
	text, err := strconv.Unquote(string(quoted))
	if err != nil {
		err = json.Unmarshal(quoted, &text)
	}
	return text, err == nil
}

var markup = regexp.MustCompile(`(?i)</?(?:pre|code|br|p|div|span|details|summary|b)(?: [^<>]*| ?/)?>`)

// withoutMarkup undoes what a web page does to pasted text.
func withoutMarkup(line []byte) []byte {
	line = markup.ReplaceAll(line, nil)
	if bytes.Contains(line, []byte("&nbsp;")) || bytes.Contains(line, []byte("&#9;")) {
		return scrub([]byte(html.UnescapeString(string(line))))
	}
	return line
}
