package traffic

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/contend/contend/internal/subject/traffic/protoschema"
	"github.com/contend/contend/internal/subject/traffic/template"
)

// A Workload is a [Spec] that has been read and checked. It can be opened at any number of addresses.
type Workload struct {
	spec      Spec
	transport transport
	targets   []Target
	table     *template.Table     // nil without a CSV file
	schema    *protoschema.Schema // nil unless files give it

	mu       sync.Mutex
	composer composer
	opened   uint64
}

// A transport is what all protocols need to know.
type transport struct {
	tls     *tls.Config
	maxBody int64
	checks  checker
}

// TLS is how the workload trusts servers, and shows itself to them.
func (w *Workload) TLS() *tls.Config { return w.transport.tls }

// Header is for other requests to the same server. It has the spec's headers, but for those that vary.
func (w *Workload) Header() http.Header {
	header := Canonical(w.spec.Header)
	maps.DeleteFunc(header, func(_ string, values []string) bool {
		return w.spec.IsTemplate() && placeholder.MatchString(strings.Join(values, "\n"))
	})
	return header
}

// Warnings name what was probably not meant, in the spec or in the addresses that have been opened.
func (w *Workload) Warnings() (warnings []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.composer.suspect {
		warnings = append(warnings, "a request has a placeholder, which is sent as it stands; to fill it in, add --template")
	}
	if w.table != nil && w.table.Rows() == 0 {
		warnings = append(warnings, "no request uses --csv; write {{csv COLUMN}} where a cell belongs")
	}
	return warnings
}

// Address is where the workload goes for a server that listens in the clear at host:port.
func (w *Workload) Address(hostPort string) string {
	if w.targets[0].isGRPC() {
		return "grpc://" + hostPort
	}
	return "http://" + hostPort + "/"
}

// Open aims the workload at an address, and sends no load. The address's scheme
// and host replace those of the targets; if it is empty, they keep their own.
// A gRPC server is asked to describe its methods, unless the spec has files that do.
// The caller closes the generator.
func (w *Workload) Open(ctx context.Context, address string) (g *Generator, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	g = &Generator{Name: w.spec.Targets, Timeout: w.spec.Timeout, series: w.opened}
	w.opened++
	targets := slices.Clone(w.targets)
	if address != "" {
		base, err := parseURL(w.spec.encode(address))
		if err != nil {
			return nil, err
		}
		g.Name = Shown(base)
		for i := range targets {
			targets[i].URL = rebase(targets[i].URL, base)
		}
	}
	if err := w.checkProtocol(targets); err != nil {
		return nil, err
	}
	messages, err := w.compose(targets)
	if err != nil {
		return nil, err
	}
	if g.Mix, err = NewMix(targets); err != nil {
		return nil, err
	}
	g.Host = targets[0].URL.Host
	switch {
	case targets[0].isGRPC():
		err = w.openGRPC(ctx, g, messages)
	case w.spec.HTTP2:
		g.Dial = w.transport.http2(messages)
	default:
		g.Dial, err = w.transport.http1(messages)
	}
	return g, err
}

func (w *Workload) compose(targets []Target) ([]message, error) {
	messages := make([]message, len(targets))
	for i, t := range targets {
		var err error
		if messages[i], err = w.composer.compose(t); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// checkProtocol refuses what belongs to another protocol than the addresses do.
func (w *Workload) checkProtocol(targets []Target) error {
	isGRPC := strings.HasPrefix(targets[0].URL.Scheme, "grpc")
	for _, t := range targets {
		switch {
		case t.URL.Host == "":
			return fmt.Errorf("%s: the URL needs a host; write it there, or give a URL beside --targets",
				t.source.request)
		case !isGRPC && (len(w.spec.Calls) > 0 || w.spec.Schema.Given()):
			return errors.New("--call, --proto and --protoset are for gRPC; write the address as grpc://host:port")
		case isGRPC && w.spec.Method != "":
			return errors.New("gRPC takes --call and --body; --method is for HTTP")
		case t.isGRPC() != isGRPC:
			return fmt.Errorf("%s: one run cannot mix HTTP and gRPC; a call needs an address such as grpc://host:port",
				t.source.request)
		}
	}
	return w.transport.checks.suits(isGRPC)
}

func (w *Workload) openGRPC(ctx context.Context, g *Generator, messages []message) error {
	c, err := w.transport.grpc(messages)
	if err != nil {
		return err
	}
	g.Dial, g.release = c.dial, c.close
	schema := w.schema
	if schema == nil {
		// A fault in the header is reported below, with its row.
		header, _ := messages[0].metadata(template.Draw{})
		schema = protoschema.Reflect(c.conns[0], header, max(w.spec.Timeout, DefaultTimeout))
	}
	c.calls = make([]call, len(messages))
	for i := range messages {
		if c.calls[i], err = newCall(ctx, &messages[i], schema, w.transport.checks, w.table); err != nil {
			c.close()
			return err
		}
	}
	return nil
}

// rebase sends a target to another server.
func rebase(target, base *url.URL) *url.URL {
	if target == nil {
		return base
	}
	moved := *target
	moved.Scheme, moved.Host, moved.User = base.Scheme, base.Host, cmp.Or(base.User, target.User)
	return &moved
}
