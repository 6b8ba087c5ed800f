package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/contend/contend/internal/diagnose"
	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/proc/blocking"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

var (
	hostAndPort = regexp.MustCompile(`^([\w.-]*|\[[0-9a-fA-F:]+\]):\d+(/.*)?$`)
	// fileLike is a name that was surely not meant as a package.
	fileLike = regexp.MustCompile(`\.(pprof|prof|pb|gz|out|trace|txt|log|dump|bin)$`)
)

// RunsBenchmarks reports whether the arguments are packages, and not files or an address.
func RunsBenchmarks(args []string) bool {
	files, addresses, err := countInputs(args)
	return err == nil && files+addresses == 0
}

// countInputs tells addresses and files from packages.
func countInputs(args []string) (files, addresses int, err error) {
	for _, arg := range args {
		info, err := os.Stat(arg)
		switch {
		case arg == "-" || err == nil && !info.IsDir() && filepath.Ext(arg) != ".go":
			files++
		case err == nil:
		case strings.Contains(arg, "://") || hostAndPort.MatchString(arg):
			addresses++
		case fileLike.MatchString(arg):
			return 0, 0, fmt.Errorf("%s: there is no such file", arg)
		}
	}
	return files, addresses, nil
}

func (j *job) choose() (func(context.Context) error, error) {
	files, addresses, err := countInputs(j.Patterns)
	switch {
	case err != nil:
		return nil, err
	case files+addresses == 0:
		return j.benchmarks, nil
	case j.Bench != "" || len(j.CPU) > 0:
		return nil, errors.New("--bench and --cpu choose benchmarks to run; leave them out for files and addresses")
	case files == len(j.Patterns):
		return j.files, nil
	case len(j.Patterns) == 1:
		return j.service, nil
	}
	return nil, errors.New("give packages, or files that exist, or one address, but no mix of them")
}

func (j *job) files(ctx context.Context) error {
	ev := &evidence.Evidence{}
	var inputs []string
	for _, name := range j.Patterns {
		j.log.Report("reading "+name, 0)
		read, err := blocking.Call(ctx, func() (fileRead, error) { return readFile(ctx, ev, name) })
		kind, warning := read.kind, read.warning
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && len(j.Patterns) == 1:
			return fmt.Errorf("%s: %w", name, err)
		case err != nil:
			j.res.Failures = append(j.res.Failures, result.Failure{Message: name + ": " + err.Error()})
			continue
		case kind == evidence.EmptyProfile:
			warning = "it has no samples: nothing waited, or the profile is off; " +
				"see runtime.SetMutexProfileFraction and runtime.SetBlockProfileRate"
		}
		inputs = append(inputs, fmt.Sprintf("%s (%s)", name, kind))
		if warning != "" {
			j.log.Warn(name + ": " + warning)
		}
	}
	if len(inputs) > 0 {
		j.add(diagnose.Files(ev, j.Dir, inputs))
	}
	if j.Out == "" && !j.Keep {
		return nil
	}
	folder, err := j.log.Folder()
	if err != nil || len(inputs) == 0 {
		return err
	}
	profiles := store.ProfilesFolder(result.ID{})
	j.res.Subjects[0].Profiles = profiles
	return ev.Save(filepath.Join(folder.Dir, profiles))
}

// A fileRead says what a file turned out to be, and what part of it could not be used.
type fileRead struct {
	kind    evidence.Kind
	warning string
}

func readFile(ctx context.Context, ev *evidence.Evidence, name string) (fileRead, error) {
	var in io.Reader = os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return fileRead{}, errors.Unwrap(err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	kind, warning, err := ev.Read(ctx, in, evidence.Scope{})
	return fileRead{kind, warning}, err
}

func (j *job) service(ctx context.Context) error {
	address := j.Patterns[0]
	if strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := traffic.ParseURL(address, "http", "https")
	if err != nil {
		return err
	}
	j.log.Record.Conceal(j.Patterns[0], traffic.Shown(u))
	service := collect.Service{URL: u, Header: j.Header, Duration: cmp.Or(j.Duration, DefaultServiceDuration)}
	if err := service.Check(ctx); err != nil {
		return err
	}
	folder, err := j.log.Folder()
	if err != nil {
		return err
	}
	j.log.Report("profiling "+traffic.Shown(u), service.Duration+min(service.Duration/2, collect.MaxTraceLength))
	d, err := diagnose.Service(ctx, service, folder.Dir, j.Dir)
	if len(d.Subject.Inputs) == 0 {
		return err
	}
	j.add(d)
	if err != nil && ctx.Err() == nil {
		j.res.Failures = append(j.res.Failures, result.Failure{Message: err.Error()})
	}
	return nil
}
