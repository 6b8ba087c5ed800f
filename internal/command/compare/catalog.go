package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/journal"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/source/lineage"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
)

// Catalog lists the benchmark functions, programs and services that the options choose at either end of a range.
func (b *Between) Catalog(ctx context.Context, old, fresh string) (*lineage.Catalog, error) {
	opts := b.opts
	opts.Args, opts.List = append([]string{old + ".." + fresh}, opts.Args...), true
	if err := opts.validate(); err != nil {
		return nil, err
	}
	s, err := resolveSides(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.checkOut(ctx, opts); err != nil {
		return nil, err
	}
	catalog := &lineage.Catalog{Go: s.toolchain.GOVERSION}
	if s.workspace.Shared {
		catalog.Warnings = []string{sharedWarning}
	}
	if catalog.Terms, err = termsOf(ctx, opts, s.dir); err != nil {
		return nil, err
	}
	subjects := s.choose(opts.Subjects)
	if catalog.Entries, err = b.subjectEntries(ctx, s, subjects); err != nil {
		return nil, err
	}
	if s.wantsBenchmarks(opts, subjects) {
		entries, err := b.benchmarkEntries(ctx, s)
		if err != nil && (s.namesPackages || len(subjects) == 0) {
			return nil, err
		}
		catalog.Entries = append(entries, catalog.Entries...)
	}
	if len(catalog.Entries) == 0 {
		return nil, b.NoBenchmarks()
	}
	return catalog, nil
}

// NoBenchmarks is the error for options that select nothing at either end.
func (b *Between) NoBenchmarks() error {
	where := cmp.Or(strings.Join(b.opts.Args, " "), "this folder's package")
	if b.opts.Bench != "" && b.opts.Bench != "." {
		return fmt.Errorf("no benchmark matches %q in %s at either end of the range; "+
			"'contend compare --list --force --bench .' shows the names, or end the range where it exists", b.opts.Bench, where)
	}
	if b.opts.Skip != "" {
		where += " after --skip " + b.opts.Skip
	}
	return fmt.Errorf("no benchmarks in %s at either end of the range; "+
		"name packages that have some, such as './...', or give --exec or --serve", where)
}

func (b *Between) subjectEntries(ctx context.Context, s *sides, subjects []Subject) (entries []*lineage.Entry, _ error) {
	site := &mainpkg.Site{Builders: s.builders}
	for _, subject := range subjects {
		pair, err := site.Find(ctx, subject.Line, subject.Dir)
		if _, broken := errors.AsType[pairing.Breakage](err); err != nil && !broken {
			return nil, fmt.Errorf("the %s %s: %w", subject.kind(), subject.Name, err)
		}
		e := &lineage.Entry{
			ID:       result.ID{Package: subject.Line.Package, Benchmark: subject.Name},
			Settings: settingsOf(subject), Inputs: inputsOf(pair.Packages),
		}
		if pkg := pair.Either(); pkg != nil {
			e.Package = pkg.ImportPath
		}
		entries, b.subjects[e] = append(entries, e), subject
	}
	return entries, nil
}

// settingsOf takes in the content of each file that a setting names, since that may be the user's own.
func settingsOf(s Subject) string {
	hash := sha256.New()
	for _, word := range slices.Concat(s.Line.Words(), s.Settings) {
		_, _ = fmt.Fprintf(hash, "%q", word)
		name := word[strings.LastIndexAny(word, "=@")+1:]
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.Dir, name)
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := os.Open(name); err == nil {
			_, _ = io.Copy(hash, file) // the run will say what is wrong with it
			_ = file.Close()
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func inputsOf(sides [2]*gobench.Package) *lineage.Inputs {
	inputs := &lineage.Inputs{}
	for _, pkg := range sides {
		if pkg == nil {
			continue
		}
		inputs.Dir = pkg.Dir
		for _, input := range pkg.Inputs {
			if !slices.Contains(inputs.Folders, input.Dir) {
				inputs.Folders = append(inputs.Folders, input.Dir)
			}
		}
	}
	return inputs
}

func (b *Between) benchmarkEntries(ctx context.Context, s *sides) (entries []*lineage.Entry, err error) {
	if b.chosen, err = b.opts.selection(); err != nil {
		return nil, err
	}
	packages, err := pairing.Packages(ctx, s.builders, s.patterns)
	if bad, ok := errors.AsType[*pairing.PatternError](err); ok {
		return nil, s.badPattern(ctx, bad)
	} else if err != nil {
		return nil, err
	}
	for _, sides := range packages {
		entries = append(entries, b.entriesOf(s, sides)...)
	}
	return entries, nil
}

// entriesOf gives all of a package's benchmarks the tests of the range's end, if any was written or edited
// within the range. One that was removed gets those of its start.
func (b *Between) entriesOf(s *sides, pkgs [2]*gobench.Package) (entries []*lineage.Entry) {
	latest := sampler.New
	if pkgs[latest] == nil {
		latest = sampler.Old
	}
	inputs := inputsOf(pkgs)
	inputs.TestsAreCode = pairing.TestsAreTheCode(s.builders[latest], pkgs[latest])
	b.folders[inputs] = pkgs[latest].ImportPath
	if inputs.Dir != "" {
		b.folders[inputs] = s.builders[latest].FromHere(inputs.Dir)
	}
	var tests string
	for _, side := range []sampler.Side{sampler.New, sampler.Old} {
		if pkgs[side] == nil {
			continue
		}
		for _, function := range pkgs[side].Benchmarks {
			below := b.chosen.bench[side].Below(function.Name)
			id := result.ID{Package: pkgs[latest].ImportPath, Benchmark: benchname.Short(function.Name)}
			listed := slices.ContainsFunc(entries, func(e *lineage.Entry) bool { return e.ID == id })
			if listed || len(below) == 0 || b.chosen.skip.Matches(function.Name) {
				continue
			}
			e := &lineage.Entry{ID: id, Pattern: strings.Join(below, "|"), Inputs: inputs}
			if !inputs.TestsAreCode && inputs.Dir != "" && !sameIn(pkgs[side.Other()], function.Name, function.Digest) {
				e.Source, e.Tests = fmt.Sprintf("%x", function.Digest), s.revisions[side].Commit
				if side == sampler.New {
					tests = e.Tests
				}
			}
			entries = append(entries, e)
		}
	}
	for _, e := range entries {
		e.Tests = cmp.Or(e.Tests, tests)
	}
	return entries
}

func sameIn(pkg *gobench.Package, name string, digest [sha256.Size]byte) bool {
	if pkg == nil {
		return false
	}
	function, _ := pkg.Function(name)
	return function.Digest == digest
}

// buildSettings are what 'go env' says of how code is compiled. runtimeSetting matches the variables that say how it runs.
var (
	buildSettings = []string{
		"GOFLAGS", "GOEXPERIMENT", "GOAMD64", "GOARM64", "GOARM", "GO386", "GOARCH", "GOFIPS140",
		"CGO_ENABLED", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_LDFLAGS", "CC",
	}
	runtimeSetting = regexp.MustCompile(`^(GOGC|GOMEMLIMIT|GOMAXPROCS|GODEBUG)=.`)
)

// termsOf lists what a measurement depends on, beside the code, the toolchain's version and the machine.
func termsOf(ctx context.Context, opts Options, dir string) (journal.Terms, error) {
	built, err := proc.Command{Path: "go", Args: append([]string{"env"}, buildSettings...), Dir: dir, Env: os.Environ()}.Output(ctx)
	if err != nil {
		return nil, err
	}
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !runtimeSetting.MatchString(entry) })
	slices.Sort(environment)

	// A rule's source holds the path of the checkout, which may move.
	policy := opts.Policy
	policy.Units, policy.Benchmarks = slices.Clone(policy.Units), slices.Clone(policy.Benchmarks)
	for i := range policy.Units {
		policy.Units[i].Source = ""
	}
	for i := range policy.Benchmarks {
		policy.Benchmarks[i].Source = ""
	}
	rules, err := json.Marshal(policy)
	settings := opts.Settings
	return journal.Terms{
		"go env":      string(built),
		"environment": fmt.Sprintf("%q", environment),
		"build":       fmt.Sprintf("%q %q", settings.BuildFlags, settings.LDFlags),
		"run":         fmt.Sprintf("%q %q %v %v %v %v", settings.Args, opts.Skip, settings.Pin, opts.CPU, opts.Slice, opts.Isolate),
		"rules":       string(rules),
	}, err
}
