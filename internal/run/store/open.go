package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/contend/contend/internal/run/result"
)

// Open reads a run, given its folder, its run.json, or the name of a folder in
// the store. An empty name means the latest run.
func (s Store) Open(name string) (*Record, error) {
	dir, err := s.locate(name)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, RecordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder: it has no %s", dir, RecordFile)
	} else if err != nil {
		return nil, err
	}
	// The version is read alone first: a newer format may not fit Record at all.
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if version.Format > result.Format {
		return nil, fmt.Errorf("%s has format %d, and this contend reads up to %d; upgrade contend",
			path, version.Format, result.Format)
	}
	record := &Record{}
	if err := json.Unmarshal(data, record); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if err := record.validate(); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	record.Header().Folder = dir
	record.migrate()
	record.restoreSamples()
	return record, nil
}

// migrate fills in the fields that the first release kept only in a sentence.
func (r *Record) migrate() {
	if r.Compare == nil {
		return
	}
	for i, u := range r.Compare.Unmeasured {
		if u.By == "" && u.Detail == "it is broken on OLD" {
			r.Compare.Unmeasured[i].By = result.ByBreakage
		}
	}
}

// A commandResult is a pointer to one of the results that a record can hold.
type commandResult interface {
	Common() *result.Header
	Outcome() result.Outcome
}

// result is nil if the record holds none.
func (r *Record) result() commandResult {
	switch {
	case r.Compare != nil:
		return r.Compare
	case r.Explain != nil:
		return r.Explain
	case r.Scale != nil:
		return r.Scale
	case r.Load != nil:
		return r.Load
	case r.Lab != nil:
		return r.Lab
	case r.Bisect != nil:
		return r.Bisect
	case r.History != nil:
		return r.History
	}
	return nil
}

// Header returns that of whichever result the record holds, or nil.
func (r *Record) Header() *result.Header {
	if res := r.result(); res != nil {
		return res.Common()
	}
	return nil
}

func (r *Record) validate() error {
	if r.Format < 1 || r.Header() == nil {
		return errors.New("it holds no result")
	}
	comparisons := r.comparisons()
	if r.Samples != nil && len(r.Samples) != len(comparisons) {
		return fmt.Errorf("it has samples for %d of its %d comparisons", len(r.Samples), len(comparisons))
	}
	verdicts := []result.Verdict{result.Worse, result.Better, result.Same, result.Inconclusive}
	for _, c := range slices.Concat(comparisons, r.Bisect.Comparisons(), r.History.Comparisons()) {
		if c.Old == nil || c.New == nil || !slices.Contains(verdicts, c.Verdict) {
			return fmt.Errorf("the comparison of %q is not whole", c.Benchmark)
		}
	}
	return nil
}

func (s Store) locate(name string) (string, error) {
	if name == "" {
		return s.findLatest()
	}
	for _, path := range []string{name, filepath.Join(s.runs(), name)} {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			return filepath.Abs(path)
		case filepath.Base(path) == RecordFile:
			return filepath.Abs(filepath.Dir(path))
		default:
			return "", fmt.Errorf("%s is a file; name the folder of a run", name)
		}
	}
	return "", fmt.Errorf("there is no run at %s; leave it out to see the latest", name)
}

func (s Store) findLatest() (string, error) {
	dir, err := os.ReadFile(s.latest())
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("no run has been saved yet; make one with 'contend compare'")
	} else if err != nil {
		return "", err
	}
	if _, err := os.Stat(string(dir)); err != nil {
		return "", fmt.Errorf("the latest run, %s, is gone; name another, such as one in %s", dir, s.runs())
	}
	return string(dir), nil
}
