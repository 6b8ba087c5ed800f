package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/subject/traffic/protoschema"
	"github.com/contend/contend/internal/subject/traffic/template"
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
	// Template fills in the placeholders of paths, headers and bodies. CSV names a file of rows for them.
	Template bool
	CSV      string
	Checks   Checks

	HTTP2   bool
	Schema  protoschema.Files
	TLS     TLSOptions
	Timeout time.Duration
	MaxBody float64
}

// IsTemplate reports whether placeholders are filled in.
func (s Spec) IsTemplate() bool { return s.Template || s.CSV != "" }

// Prepare reads every file that the spec names, and checks all that can be
// checked without a server. Whatever is random in the requests follows from seed.
func (s Spec) Prepare(seed uint64) (w *Workload, err error) {
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	w = &Workload{spec: s, composer: composer{bodies: map[bodyKey]template.Template{}}}
	w.transport.maxBody = int64(cmp.Or(s.MaxBody, DefaultMaxBody))
	if w.transport.tls, err = s.TLS.Config(); err != nil {
		return nil, err
	}
	if w.transport.checks, err = s.Checks.compile(); err != nil {
		return nil, err
	}
	if s.CSV != "" {
		if w.table, err = template.ReadTable(s.CSV); err != nil {
			return nil, fmt.Errorf("--csv: %w", err)
		}
	}
	if s.IsTemplate() {
		w.composer.compiler = &template.Compiler{Seed: seed, Table: w.table}
	}
	if s.Schema.Given() {
		if w.schema, err = s.Schema.Read(context.Background()); err != nil {
			return nil, err
		}
	}
	if w.targets, err = s.readTargets(); err != nil {
		return nil, err
	}
	if _, err := w.compose(w.targets); err != nil {
		return nil, err
	}
	return w, nil
}

// A body is what one --body gives.
type body struct {
	data   []byte
	source string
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
	method := http.MethodGet
	if slices.ContainsFunc(s.Bodies, func(text string) bool { return text != "" }) {
		method = http.MethodPost
	}
	method = strings.ToUpper(cmp.Or(s.Method, method))
	places, err := s.places(method)
	if err != nil {
		return nil, err
	}
	if len(places) > 1 && len(bodies) > 1 && len(places) != len(bodies) {
		return nil, fmt.Errorf("%d bodies do not pair up with %d calls or paths; give one --body for all, "+
			"or one for each", len(bodies), len(places))
	}
	targets := make([]Target, max(len(places), len(bodies)))
	for i := range targets {
		t, b := places[i%len(places)], bodies[i%len(bodies)]
		t.Header, t.Body, t.source.body = s.Header, b.data, b.source
		targets[i] = t
	}
	return targets, CheckMethod(method)
}

// places are the paths or calls, without a host. One without a URL stands for the address that is opened.
func (s Spec) places(method string) (places []Target, err error) {
	for _, call := range s.Calls {
		places = append(places, Target{Method: methodGRPC, URL: callPath(call), source: source{request: "--call"}})
	}
	for _, path := range s.Paths {
		if before, _, _ := strings.Cut(path, "?"); strings.Contains(before, "://") {
			return nil, errors.New("--path: leave out the scheme and host, as in /items/7")
		}
		u, err := parseTarget(s.encode("/" + strings.TrimPrefix(path, "/")))
		if err != nil {
			return nil, fmt.Errorf("--path: %w", err)
		}
		places = append(places, Target{Method: method, URL: u, source: source{request: "--path"}})
	}
	if len(places) == 0 {
		places = []Target{{Method: method, source: source{request: "the URL"}}}
	}
	return places, nil
}

func callPath(call string) *url.URL { return &url.URL{Path: "/" + strings.TrimPrefix(call, "/")} }

// encode readies an address for parsing.
func (s Spec) encode(address string) string {
	if s.IsTemplate() {
		return encodePlaceholders(address)
	}
	return address
}

// readBodies gives at least one, if only an empty one.
func (s Spec) readBodies() (bodies []body, err error) {
	for i, text := range s.Bodies {
		b := body{[]byte(text), "--body"}
		if len(s.Bodies) > 1 {
			b.source = fmt.Sprint("--body #", i+1)
		}
		if path, isFile := strings.CutPrefix(text, "@"); isFile {
			if b.data, err = ReadBody(path); err != nil {
				return nil, fmt.Errorf("--body: %w", err)
			}
			b.source = path
		}
		bodies = append(bodies, b)
	}
	if len(bodies) == 0 {
		return []body{{}}, nil
	}
	return bodies, nil
}

// readTargetsFile gives each target the spec's headers and body, unless it has its own.
func (s Spec) readTargetsFile(bodies []body) ([]Target, error) {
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
	targets, err := s.parseTargets(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Targets, err)
	}
	for i, t := range targets {
		own := t.Header.Clone()
		for name, values := range s.Header {
			if _, given := lookUp(own, name); !given {
				t.Header[name] = values
			}
		}
		if t.Body == nil {
			targets[i].Body, targets[i].source.body = bodies[0].data, bodies[0].source
		}
	}
	return targets, nil
}
