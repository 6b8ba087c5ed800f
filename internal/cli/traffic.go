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
	flags.BoolVar(&spec.Template, "template", false,
		"fill in {{seq}}, {{rand 1 99}}, {{uuid}} and {{csv COLUMN}} in paths, headers and bodies")
	flags.StringVar(&spec.CSV, "csv", "", "a `file` of rows for {{csv COLUMN}}; implies --template")

	flags.StringArrayVar(&spec.Checks.Statuses, "expect-status", nil,
		"the `list` of good statuses, as in 200,3xx or OK,NotFound")
	flags.StringArrayVar(&spec.Checks.Expect, "expect-body", nil, "count a reply without `regexp` as an error")
	flags.StringArrayVar(&spec.Checks.Reject, "reject-body", nil, "count a reply with `regexp` as an error")
	flags.VarP(newParsed(&spec.Timeout, "duration", traffic.DefaultTimeout.String(), parseSeconds), "timeout", "T",
		"give up on a request after this long")
	flags.Var(newParsed(&spec.MaxBody, "bytes", "", parseAmount), "max-body",
		"count a longer reply as an error (default 64 MiB)")

	flags.BoolVar(&spec.HTTP2, "http2", false, "use HTTP/2; in the clear for an http:// URL")
	flags.BoolVar(&spec.HTTP2, "h2c", false, "the same as --http2")
	tlsFlags(flags, &spec.TLS.CACert, &spec.TLS.Insecure)
	flags.StringVar(&spec.TLS.Cert, "cert", "", "show the server the certificate in this PEM `file`")
	flags.StringVar(&spec.TLS.Key, "key", "", "the PEM `file` of its key, if --cert does not hold it")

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
	// The record leaves out the flags that may be repeated, but shards must agree on these.
	for _, name := range []string{"call", "expect-status", "body", "expect-body", "reject-body"} {
		var shown []string
		for _, value := range t.set.Lookup(name).Value.(pflag.SliceValue).GetSlice() {
			if mayHoldCredential(name, value) {
				concealFlag(record, name, value)
				value = redacted
			}
			shown = append(shown, value)
		}
		record.Flags[name] = strings.Join(shown, " ")
	}
	return nil
}

const redacted = "REDACTED"

// mayHoldCredential is true of a body, as it is of a header, and of what is looked for in one.
func mayHoldCredential(flag, value string) bool {
	isFile := flag == "body" && strings.HasPrefix(value, "@")
	return slices.Contains([]string{"body", "expect-body", "reject-body"}, flag) && !isFile && value != ""
}

// concealFlag touches no other flag, though a value such as "ok" or "200" may be theirs too.
func concealFlag(record *store.Record, name, value string) {
	record.Args = slices.Clone(record.Args)
	for i, arg := range record.Args {
		if strings.TrimLeft(arg, "-") == name+"="+value {
			record.Args[i] = strings.TrimSuffix(arg, value) + redacted
		} else if i > 0 && arg == value && strings.TrimLeft(record.Args[i-1], "-") == name {
			record.Args[i] = redacted
		}
	}
}
