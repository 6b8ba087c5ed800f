package traffic

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/contend/contend/internal/plaintext"
)

// MaxRequestBody bounds a body that is sent, and a line of a targets file.
const MaxRequestBody = 64 << 20

// maxBodies bounds the different bodies of a targets file together, since all are held in memory.
const maxBodies = 512 << 20

var errWeight = errors.New("a weight is a whole number from 1 up")

var (
	requestLine = regexp.MustCompile(`^([A-Za-z-]+)\s+(\S.*)$`)
	weightLine  = regexp.MustCompile(`(?i)^#\s*weight\s*[:=]\s*(.*)$`)
	groupLine   = regexp.MustCompile(`(?i)^#\s*group\s*[:=]\s*(\S.*)$`)
)

// A targetsReader reads vegeta's two formats: one JSON object to a line, or a
// request line, its headers and an @file of its body.
type targetsReader struct {
	spec    Spec
	targets []Target
	open    bool   // the last target may get more lines
	weight  int    // of the next
	name    string // of the next
	line    string // the file and the line that is being read

	bodies    map[string][]byte // by path, so that targets share them
	bodyBytes int
}

// parseTargets reads the spec's targets file.
func (s Spec) parseTargets(r io.Reader) ([]Target, error) {
	t := &targetsReader{spec: s, bodies: map[string][]byte{}}
	lines := bufio.NewScanner(plaintext.NewReader(r))
	lines.Buffer(nil, MaxRequestBody)
	for number := 1; lines.Scan(); number++ {
		t.line = s.Targets + ": line " + strconv.Itoa(number)
		if err := plaintext.CheckLine(number, lines.Bytes()); err != nil {
			return nil, err
		}
		if err := t.read(strings.TrimSpace(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if t.bodyBytes > maxBodies {
			const advice = "targets that name the same @file share it"
			return nil, fmt.Errorf("line %d: the bodies pass the limit of %d MiB in all; %s",
				number, maxBodies>>20, advice)
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case len(t.targets) == 0:
		return nil, errors.New("it has no targets; write lines such as 'GET http://localhost:8080/'")
	case t.weight > 0:
		return nil, errors.New("its last weight has no target after it; a weight goes on the line before its target")
	}
	return t.targets, nil
}

func (t *targetsReader) read(line string) (err error) {
	if strings.Contains(line, "\r") {
		return errors.New("it has a carriage return within it; save the file with LF or CRLF line ends")
	}
	if m := weightLine.FindStringSubmatch(line); m != nil {
		t.weight, err = strconv.Atoi(m[1])
		if err != nil || t.weight < 1 {
			return errWeight
		}
		return nil
	}
	if m := groupLine.FindStringSubmatch(line); m != nil {
		t.name = m[1]
		return nil
	}
	request := requestLine.FindStringSubmatch(line)
	switch {
	case line == "" || line[0] == '#':
		return nil
	case line[0] == '{':
		return t.readJSON(line)
	case request != nil && request[2][0] != ':':
		t.open = true
		return t.add(Target{Method: request[1], Header: http.Header{}}, request[2])
	case !t.open || strings.HasPrefix(line, "http://") || strings.HasPrefix(line, "https://"):
		return errors.New("expected a method and a URL, as in 'GET http://localhost:8080/'")
	}
	last := &t.targets[len(t.targets)-1]
	if path, isFile := strings.CutPrefix(line, "@"); isFile {
		last.source.body, t.open = strings.TrimSpace(path), false
		last.Body, err = t.readBody(last.source.body)
		return err
	}
	return t.addHeader(last, line)
}

func (t *targetsReader) addHeader(to *Target, line string) error {
	if name, value, _ := strings.Cut(line, ":"); strings.Contains(value, "{{") {
		if to.source.headers == nil {
			to.source.headers = map[string]string{}
		}
		to.source.headers[strings.TrimSpace(name)] = t.line
	}
	return AddHeader(to.Header, line)
}

// readBody looks where vegeta would, and then beside the targets file.
func (t *targetsReader) readBody(path string) ([]byte, error) {
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(t.spec.Targets), path)
	}
	if body, read := t.bodies[path]; read {
		return body, nil
	}
	body, err := ReadBody(path)
	t.bodies[path] = body
	t.bodyBytes += len(body)
	return body, err
}

// ReadBody reads a file to send.
func ReadBody(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	body, err := io.ReadAll(io.LimitReader(file, MaxRequestBody+1))
	if len(body) > MaxRequestBody {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a body", path, MaxRequestBody>>20)
	}
	return body, err
}

func (t *targetsReader) readJSON(line string) error {
	var fields struct {
		Method, URL, Group string
		Body               []byte
		Header             map[string][]string
		Weight             *int
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil || decoder.More() {
		return fmt.Errorf("%w; write one object to a line, with method, url, and optionally header, "+
			"weight, group and a base64 body", cmp.Or(err, errors.New("more follows the object")))
	}
	if fields.Weight != nil {
		t.weight = *fields.Weight
		if t.weight < 1 {
			return errWeight
		}
	}
	target := Target{Method: fields.Method, Body: fields.Body, Name: fields.Group, Header: http.Header{}}
	for name, values := range fields.Header {
		for _, value := range values {
			if err := t.addHeader(&target, name+":"+value); err != nil {
				return err
			}
		}
	}
	t.open = false
	t.bodyBytes += len(target.Body)
	return t.add(target, fields.URL)
}

func (t *targetsReader) add(target Target, address string) (err error) {
	target.Method, target.source.request = strings.ToUpper(target.Method), t.line
	target.Weight, target.Name, t.weight, t.name = t.weight, cmp.Or(target.Name, t.name), 0, ""
	switch address = t.spec.encode(address); {
	case strings.ContainsAny(address, " \t") && placeholder.MatchString(address):
		return errors.New("the URL has a space; if it is in a placeholder, add --template")
	case strings.ContainsAny(address, " \t"):
		return errors.New("something follows the URL; write a space in it as %20")
	case target.Method == methodGRPC && !strings.Contains(address, "://"):
		target.URL = callPath(address)
	default:
		if target.URL, err = parseTarget(address); err != nil {
			return err
		}
	}
	t.targets = append(t.targets, target)
	return CheckMethod(target.Method)
}
