// Package config reads a project's optional .contend.toml.
package config

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/plaintext"
	"github.com/contend/contend/internal/run/result"
)

// Name is the file's name.
const Name = ".contend.toml"

// Example shows every key.
//
//go:embed example.toml
var Example string

const maxSize = 1 << 20

// A File is a project's settings.
type File struct {
	Path string
	// Defaults are values for flags, by name, as they would be typed.
	Defaults   map[string]string
	Units      []judge.UnitOverride
	Benchmarks []judge.BenchmarkOverride
	VetDisable []string
	// Subjects are the services, and then the programs.
	Subjects []Subject
}

// typed is a string or a number, kept as it was written.
type typed string

func (t *typed) UnmarshalText(text []byte) error {
	*t = typed(text)
	return nil
}

type document struct {
	Bench, Skip, Tags, Pin                   *string
	Budget, Total, Timeout, Slice, Threshold *typed

	CPU       []int
	Strict    *bool
	Benchmark []benchmarkTable
	Unit      []unitTable
	Service   []subjectTable
	Program   []subjectTable
	Vet       struct{ Disable []string }
}

type benchmarkTable struct {
	Match, Package string
	Threshold      *typed
	ReportOnly     bool `toml:"report_only"`
}

type unitTable struct {
	Match     string
	Better    result.Direction
	Gate      *bool
	Threshold *typed
}

// Find reads the nearest file in dir or its parents, up to the repository's
// root. Without one it returns an empty File.
func Find(dir string) (*File, error) {
	for {
		path := filepath.Join(dir, Name)
		if _, err := os.Stat(path); err == nil {
			return Load(path)
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return &File{}, nil
		}
		dir = filepath.Dir(dir)
	}
}

// Load reads one file.
func Load(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over 1 MB, too large to be settings", path)
	}
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var doc document
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		return nil, locate(path, err)
	}
	file := &File{Path: path, Defaults: doc.defaults(), VetDisable: doc.Vet.Disable}
	if file.Units, err = convert(doc.Unit, "unit", unitTable.override); err == nil {
		file.Benchmarks, err = convert(doc.Benchmark, "benchmark", benchmarkTable.override)
	}
	if err == nil {
		file.Subjects, err = doc.subjects()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func locate(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := strings.Join(unknown.Errors[0].Key(), ".")
		return fmt.Errorf("%s:%d: unknown key %q; 'contend help config' lists the keys", path, line, key)
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("%s:%d: %w; 'contend help config' shows an example", path, line, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (d document) defaults() map[string]string {
	values := map[string]string{}
	collect(values, map[string]*string{"bench": d.Bench, "skip": d.Skip, "tags": d.Tags, "pin": d.Pin})
	collect(values, map[string]*typed{
		"budget": d.Budget, "total": d.Total, "timeout": d.Timeout, "slice": d.Slice, "threshold": d.Threshold,
	})
	if d.Strict != nil {
		values["strict"] = strconv.FormatBool(*d.Strict)
	}
	for _, procs := range d.CPU {
		values["cpu"] = strings.TrimPrefix(values["cpu"]+","+strconv.Itoa(procs), ",")
	}
	return values
}

func collect[T ~string](into map[string]string, fields map[string]*T) {
	for name, value := range fields {
		if value != nil {
			into[name] = string(*value)
		}
	}
}

func convert[Table, Override any](tables []Table, kind string, to func(Table) (Override, error)) ([]Override, error) {
	var overrides []Override
	for i, table := range tables {
		o, err := to(table)
		if err != nil {
			return nil, fmt.Errorf("[[%s]] number %d: %w", kind, i+1, err)
		}
		overrides = append(overrides, o)
	}
	return overrides, nil
}

func (t unitTable) override() (o judge.UnitOverride, err error) {
	o = judge.UnitOverride{Better: t.Better, Gates: t.Gate}
	o.Source = fmt.Sprintf("%s: the [[unit]] rule %q", Name, t.Match)
	if t.Match == "" {
		return o, errors.New(`it needs a match, such as "req/s"`)
	}
	if t.Better != "" && t.Better != result.Lower && t.Better != result.Higher {
		return o, fmt.Errorf(`better is %q; write "lower" or "higher"`, t.Better)
	}
	if o.Match, err = regexp.Compile("^(?:" + t.Match + ")$"); err != nil {
		return o, err
	}
	o.Threshold, err = threshold(t.Threshold)
	return o, err
}

func (t benchmarkTable) override() (o judge.BenchmarkOverride, err error) {
	o = judge.BenchmarkOverride{ReportOnly: t.ReportOnly}
	o.Source = fmt.Sprintf("%s: the [[benchmark]] rule %q", Name, cmp.Or(t.Match, t.Package))
	if t.Match != "" && t.Package != "" {
		o.Source += fmt.Sprintf(" in %q", t.Package)
	}
	if t.Match == "" && t.Package == "" {
		return o, errors.New("it needs a match or a package")
	}
	if o.Match, err = benchname.Parse(t.Match); err != nil {
		return o, err
	}
	if o.Package, err = regexp.Compile(t.Package); err != nil {
		return o, err
	}
	o.Threshold, err = threshold(t.Threshold)
	return o, err
}

func threshold(text *typed) (*float64, error) {
	if text == nil {
		return nil, nil
	}
	value, err := judge.ParseThreshold(string(*text))
	return &value, err
}
