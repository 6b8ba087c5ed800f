package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// trafficFlags are the flags that say what is sent, and what a good reply is.
// Where it goes, how fast and with which seed are each command's own.
type trafficFlags struct {
	// set holds them, for a command to tell them from its own.
	set     *pflag.FlagSet
	spec    *traffic.Spec
	headers []string
}

// addTrafficFlags binds flags to spec. renamed gives other names to those that
// the command already uses, as in {"timeout": "request-timeout"}.
func addTrafficFlags(flags *pflag.FlagSet, spec *traffic.Spec, renamed map[string]string) *trafficFlags {
	t := &trafficFlags{set: pflag.NewFlagSet("traffic", pflag.ContinueOnError), spec: spec}
	all := pflag.NewFlagSet("traffic", pflag.ContinueOnError)
	all.SortFlags, t.set.SortFlags = false, false
	t.define(all)
	all.VisitAll(func(f *pflag.Flag) {
		if name, ok := renamed[f.Name]; ok {
			f.Name = name
		}
		t.set.AddFlag(f)
		flags.AddFlag(f) // it panics if a name is taken
	})
	return t
}

func (t *trafficFlags) define(flags *pflag.FlagSet) {
	spec := t.spec
	flags.StringVar(&spec.Method, "method", "", "HTTP `method` (default GET, or POST with a body)")
	flags.StringArrayVarP(&t.headers, "header", "H", nil, "send `'Name: value'`; may be repeated")
	flags.StringArrayVar(&spec.Bodies, "body", nil, "the request's `text`, or @FILE; several are sent in turn")
	flags.StringVar(&spec.Targets, "targets", "", "a `file` of requests, in either of vegeta's formats")
	flags.VarP(newParsed(&spec.Timeout, "duration", traffic.DefaultTimeout.String(), parseSeconds), "timeout", "T",
		"give up on a request after this long")
	flags.Var(newParsed(&spec.MaxBody, "bytes", "", parseAmount), "max-body",
		"count a longer reply as an error (default 64 MiB)")

	flags.BoolVar(&spec.HTTP2, "http2", false, "use HTTP/2; in the clear for an http:// URL")
	flags.BoolVar(&spec.HTTP2, "h2c", false, "the same as --http2")
	tlsFlags(flags, &spec.TLS.CACert, &spec.TLS.Insecure)

	flags.StringArrayVar(&spec.Calls, "call", nil, "the gRPC method, as `pkg.Service/Method`; may be repeated")
	flags.StringArrayVar(&spec.Schema.Protos, "proto", nil,
		"a .proto `file` that describes it (default: the server's reflection)")
	flags.StringArrayVar(&spec.Schema.Includes, "import-path", nil, "a `folder` for the imports of --proto")
	flags.StringArrayVar(&spec.Schema.Protosets, "protoset", nil, "a descriptor set `file` that describes it")
}

func tlsFlags(flags *pflag.FlagSet, caCert *string, insecure *bool) {
	flags.BoolVarP(insecure, "insecure", "k", false, "do not verify the server's certificate")
	flags.StringVar(caCert, "cacert", "", "trust the certificates in this PEM `file`")
}

// complete finishes the spec once the flags are parsed, and takes what may be a
// credential out of a record that initRunRecord has started.
func (t *trafficFlags) complete(record *store.Record) (err error) {
	if t.spec.Header, err = readHeaders(record, t.headers); err != nil {
		return err
	}
	// A body may hold credentials, as a header may.
	bodies := slices.Clone(t.spec.Bodies)
	for i, body := range bodies {
		if body != "" && body[0] != '@' {
			bodies[i] = "REDACTED"
			record.Conceal(body, bodies[i])
		}
	}
	// The record leaves out flags that may be repeated, but shards must agree on these.
	record.Flags["body"], record.Flags["call"] = strings.Join(bodies, " "), strings.Join(t.spec.Calls, " ")
	return nil
}
