package traffic

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Workload is a [Spec] that has been read and checked. It can be opened at any number of addresses.
type Workload struct {
	spec      Spec
	seed      uint64
	transport Transport
	targets   []Target
}

// TLS is how the workload trusts servers.
func (w *Workload) TLS() *tls.Config { return w.transport.TLS }

// Address is where the workload goes for a server that listens in the clear at host:port.
func (w *Workload) Address(hostPort string) string {
	if len(w.spec.Calls) > 0 {
		return "grpc://" + hostPort
	}
	return "http://" + hostPort + "/"
}

// Open aims the workload at an address, and sends no load. The address's scheme
// and host replace those of the targets; if it is empty, they keep their own.
// A gRPC server is asked to describe its methods, unless the spec has files that do.
// The caller closes the generator.
func (w *Workload) Open(ctx context.Context, address string) (g *Generator, err error) {
	g = &Generator{Name: w.spec.Targets, Timeout: w.spec.Timeout}
	targets := slices.Clone(w.targets)
	if address != "" {
		base, err := ParseURL(address, "http", "https", "grpc", "grpcs")
		if err != nil {
			return nil, err
		}
		g.Name = Shown(base)
		for i := range targets {
			targets[i].URL = rebase(targets[i].URL, base)
		}
	}
	for _, t := range targets {
		if t.URL.Host == "" {
			return nil, fmt.Errorf("%s: line %d: the URL needs a host; write it there, or give a URL beside --targets",
				w.spec.Targets, t.line)
		}
	}
	g.Host = targets[0].URL.Host
	if g.Mix, err = NewMix(targets); err != nil {
		return nil, err
	}
	switch spec, isGRPC := w.spec, strings.HasPrefix(targets[0].URL.Scheme, "grpc"); {
	case isGRPC && (spec.Targets != "" || spec.Method != "" || targets[0].URL.Port() == ""):
		return nil, errors.New("gRPC takes a host with a port, --call and --body; --targets and --method are for HTTP")
	case isGRPC:
		ctx, cancel := context.WithTimeout(ctx, max(spec.Timeout, DefaultTimeout))
		defer cancel()
		channels, err := w.transport.GRPC(ctx, targets, spec.Schema)
		if err != nil {
			return nil, err
		}
		g.Dial, g.release = channels.Dial, channels.Close
	case len(spec.Calls)+len(spec.Schema.Protos)+len(spec.Schema.Protosets) > 0:
		return nil, errors.New("--call, --proto and --protoset are for gRPC; write the address as grpc://host:port")
	case spec.HTTP2:
		g.Dial = w.transport.HTTP2(targets)
	default:
		g.Dial, err = w.transport.HTTP1(targets)
	}
	return g, err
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
