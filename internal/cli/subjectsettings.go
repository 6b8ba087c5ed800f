package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/subject/program"
	"github.com/contend/contend/internal/subject/service"
	"github.com/contend/contend/internal/subject/traffic"
)

// subjectSettings say how one service or program is run. They are flags, so that a
// table of the configuration takes exactly what the command line does.
type subjectSettings struct {
	flags *pflag.FlagSet

	program program.Options

	service service.Options
	ready   string
	spec    traffic.Spec
	traffic *trafficFlags // nil for a program
}

func newSubjectSettings(isService bool) *subjectSettings {
	s := &subjectSettings{flags: pflag.NewFlagSet("subject", pflag.ContinueOnError)}
	flags := s.flags
	flags.SortFlags = false
	if !isService {
		flags.StringVar(&s.program.Stdin, "stdin", "", "a `file` for the program's standard input")
		flags.IntVar(&s.program.ExitCode, "expect-exit", 0, "the exit `status` of a run that worked")
		return s
	}
	flags.StringArrayVar(&s.spec.Paths, "path", nil, "ask the service for this `path` (default /); may be repeated")
	flags.VarP(newParsed(&s.service.Connections, "list", "", parseCounts), "connections", "c",
		"compare it at each of these numbers (default 2,32, or with a rate as needed)")
	flags.VarP(newParsed(&s.service.Rates, "list", "", parseRates), "rate", "R",
		"compare it at each of these requests a second, in an open loop")
	flags.StringVar(&s.ready, "ready", "", "it is ready once this `path` succeeds (default: once its port is open)")
	flags.Var(newParsed(&s.service.Warmup, "duration", "", parseWarmup), "warmup",
		"send each fresh server load for this long before measuring")
	s.traffic = addTrafficFlags(flags, &s.spec, map[string]string{"timeout": "request-timeout"})
	return s
}

func (s *subjectSettings) isService() bool { return s.traffic != nil }

// visitGiven goes by each flag's own mark, since another set may have parsed it.
func (s *subjectSettings) visitGiven(visit func(*pflag.Flag)) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			visit(f)
		}
	})
}

// whatToAsk are flags that stand for each other: one that is typed replaces any that is declared.
var whatToAsk = []string{"path", "targets", "call"}

// fill takes a declaration's keys, whose paths start at dir, and then the flags that were typed.
func (s *subjectSettings) fill(typed *subjectSettings, declared map[string][]string, dir string) (err error) {
	asksAnew := slices.ContainsFunc(whatToAsk, typed.flags.Changed)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		f := s.flags.Lookup(name)
		if f == nil {
			return fmt.Errorf("unknown key %q; its keys are the flags that 'contend compare --help' lists for it", name)
		}
		if typed.flags.Changed(name) || asksAnew && slices.Contains(whatToAsk, name) {
			continue
		}
		var values []string
		for _, value := range declared[name] {
			values = append(values, fromFolder(dir, f, value))
		}
		if err := setAll(f, values); err != nil {
			return fmt.Errorf("%s = %q: %w", name, strings.Join(declared[name], ","), err)
		}
	}
	typed.visitGiven(func(f *pflag.Flag) { err = errors.Join(err, setAll(s.flags.Lookup(f.Name), valuesOf(f))) })
	return err
}

func setAll(f *pflag.Flag, values []string) error {
	if _, repeats := f.Value.(pflag.SliceValue); !repeats {
		if len(values) > 1 && f.Value.Type() == "string" {
			return errors.New("it takes one value")
		}
		values = []string{strings.Join(values, ",")}
	}
	for _, value := range values {
		if err := f.Value.Set(value); err != nil {
			return err
		}
	}
	return nil
}

// fromFolder makes a value that names a file start at dir. A flag's usage says whether it names one.
func fromFolder(dir string, f *pflag.Flag, value string) string {
	kind, _ := pflag.UnquoteUsage(f)
	if path, isFile := strings.CutPrefix(value, "@"); isFile && f.Name == "body" && !filepath.IsAbs(path) {
		return "@" + filepath.Join(dir, path)
	}
	if (kind == "file" || kind == "folder") && !filepath.IsAbs(value) {
		return filepath.Join(dir, value)
	}
	return value
}

// forRerun lists the flags that were typed, but for the load, which each row has of its own.
func (s *subjectSettings) forRerun() (words []string) {
	s.visitGiven(func(f *pflag.Flag) {
		values := slices.Clone(valuesOf(f))
		for i, value := range values {
			if f.Name == "header" {
				values[i] = shownHeader(value)
			} else if mayHoldCredential(f.Name, value) {
				values[i] = redacted
			}
		}
		if f.Name != "connections" && f.Name != "rate" {
			words = append(words, asTyped(f, values)...)
		}
	})
	return words
}

// describe reads every file that the settings name, and gives the subject its options.
func (s *subjectSettings) describe(subject *compare.Subject, opts *compare.Options) (err error) {
	if !s.isService() {
		subject.Program = s.program
		return checkStdin(s.program.Stdin)
	}
	subject.Service = &s.service
	if err := s.traffic.complete(&opts.Record); err != nil {
		return err
	}
	if s.service.Workload, err = s.spec.Prepare(opts.Seed); err != nil {
		return err
	}
	s.service.TLS = s.spec.TLS != traffic.TLSOptions{}
	if s.ready != "" {
		probe := traffic.Spec{Paths: []string{s.ready}, Header: s.spec.Header, HTTP2: s.spec.HTTP2, TLS: s.spec.TLS}
		if s.service.Probe, err = probe.Prepare(opts.Seed); err != nil {
			return fmt.Errorf("--ready: %w", err)
		}
	}
	return s.service.Check()
}

func checkStdin(path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("--stdin: %w", err)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("--stdin: %s is no plain file, and every run must read the same; save it in one", path)
	}
	return nil
}
