package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Defaults of a Spec.
const (
	DefaultTimeout = 5 * time.Second
	DefaultMaxBody = 64 << 20
)

// A Spec describes traffic as the user gave it, apart from where it goes and how fast.
type Spec struct {
	// What is asked for: at most one of these. With none, it is the address that is opened.
	Paths   []string // as in /items/7?full=1
	Calls   []string // unary gRPC methods, as in pkg.Service/Method
	Targets string   // a file of requests, or "-" for standard input

	Method string
	Header http.Header
	Bodies []string // each is text, or @FILE

	HTTP2   bool
	Schema  Schema
	TLS     TLSOptions
	Timeout time.Duration
	MaxBody float64
}

// Prepare reads every file that the spec names, and checks all that can be
// checked without a server. Whatever is random in the requests follows from seed.
func (s Spec) Prepare(seed uint64) (*Workload, error) {
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	config, err := s.TLS.Config()
	if err != nil {
		return nil, err
	}
	w := &Workload{spec: s, seed: seed}
	w.transport = Transport{TLS: config, MaxBody: int64(cmp.Or(s.MaxBody, DefaultMaxBody))}
	if w.targets, err = s.readTargets(); err != nil {
		return nil, err
	}
	return w, nil
}

func (s Spec) readTargets() ([]Target, error) {
	bodies, err := s.readBodies()
	switch {
	case err != nil:
		return nil, err
	case s.Targets != "" && len(s.Paths)+len(s.Calls) > 0:
		return nil, errors.New("--targets lists all requests; put the paths or calls there too")
	case s.Targets != "":
		return s.readTargetsFile(bodies)
	case len(s.Calls) > 0 && len(s.Paths) > 0:
		return nil, errors.New("--call is for gRPC, and --path for HTTP; give one of them")
	}
	places, err := s.places()
	if err != nil {
		return nil, err
	}
	if len(places) > 1 && len(bodies) > 1 && len(places) != len(bodies) {
		return nil, fmt.Errorf("%d bodies do not pair up with %d calls or paths; give one --body for all, or one for each",
			len(bodies), len(places))
	}
	method := http.MethodGet
	if len(bodies) > 0 {
		method = http.MethodPost
	} else {
		bodies = [][]byte{nil}
	}
	method = strings.ToUpper(cmp.Or(s.Method, method))
	var targets []Target
	for i := range max(len(places), len(bodies)) {
		targets = append(targets,
			Target{Method: method, URL: places[i%len(places)], Header: s.Header, Body: bodies[i%len(bodies)]})
	}
	return targets, CheckMethod(method)
}

// places are the paths or calls, without a host. Nil stands for the address that is opened.
func (s Spec) places() ([]*url.URL, error) {
	var places []*url.URL
	for _, call := range s.Calls {
		places = append(places, &url.URL{Path: "/" + strings.TrimPrefix(call, "/")})
	}
	for _, path := range s.Paths {
		u, err := parsePath("/" + strings.TrimPrefix(path, "/"))
		if err != nil || strings.Contains(strings.SplitN(path, "?", 2)[0], "://") {
			return nil, fmt.Errorf("--path: %w", cmp.Or(err, errors.New("leave out the scheme and host, as in /items/7")))
		}
		places = append(places, u)
	}
	if len(places) == 0 {
		return []*url.URL{nil}, nil
	}
	return places, nil
}

func (s Spec) readBodies() (bodies [][]byte, err error) {
	for _, text := range slices.DeleteFunc(slices.Clone(s.Bodies), func(text string) bool { return text == "" }) {
		body := []byte(text)
		if path, isFile := strings.CutPrefix(text, "@"); isFile {
			if body, err = ReadBody(path); err != nil {
				return nil, fmt.Errorf("--body: %w", err)
			}
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

// readTargetsFile gives each target the spec's headers and body, unless it has its own.
func (s Spec) readTargetsFile(bodies [][]byte) ([]Target, error) {
	switch {
	case s.Method != "":
		return nil, errors.New("each line of --targets has its own method; leave out --method")
	case len(bodies) > 1:
		return nil, errors.New("beside --targets, give one --body at most; a target names its own with @FILE")
	}
	var in io.Reader = os.Stdin
	if s.Targets != "-" {
		file, err := os.Open(s.Targets)
		if err != nil {
			return nil, fmt.Errorf("--targets: %w", err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	targets, err := ReadTargets(in, filepath.Dir(s.Targets))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Targets, err)
	}
	for i, t := range targets {
		own := maps.Clone(t.Header)
		maps.Copy(t.Header, s.Header)
		maps.Copy(t.Header, own)
		if t.Body == nil && len(bodies) > 0 {
			targets[i].Body = bodies[0]
		}
	}
	return targets, nil
}
