// Package attach reads what a run's folder holds beyond its result: the
// samples and the profiles that a page draws.
package attach

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

// A Set is the attachments of a result. Its zero value has none.
type Set struct {
	// Record tells how and where the run was made.
	Record  *store.Record
	Samples map[Measure]Pairs
	// Profiles has those of each subject, and Sides those of a comparison's old and new side.
	Profiles map[result.ID]Profiles
	Sides    map[result.ID][2]Profiles

	// Missing names what the run saved and the folder no longer holds.
	Missing []string
	// Damage names each file that cannot be used.
	Damage []error
}

// Profiles are those of one subject.
type Profiles map[evidence.Kind]*evidence.Profile

type reader struct {
	Set
	dir   string
	files fs.FS
	named map[string]bool // as damaged
}

// Of reads the folder of a result, or those of the shards that it was merged from.
func Of(h result.Header) (all Set) {
	if h.Folder != "" {
		return Read(h.Folder)
	}
	for _, shard := range h.Shards {
		s := Read(shard.Folder)
		if all.Record == nil {
			s.Damage = append(all.Damage, s.Damage...)
			all = s
			continue
		}
		maps.Copy(all.Samples, s.Samples)
		maps.Copy(all.Sides, s.Sides)
		all.Missing, all.Damage = append(all.Missing, s.Missing...), append(all.Damage, s.Damage...)
	}
	return all
}

// Read reads the run in a folder. What is wrong with it is listed in the set.
func Read(dir string) Set {
	r := &reader{dir: dir, files: os.DirFS(dir), named: map[string]bool{}, Set: Set{
		Samples: map[Measure]Pairs{}, Profiles: map[result.ID]Profiles{}, Sides: map[result.ID][2]Profiles{},
	}}
	record, err := store.Store{}.Open(dir)
	if err != nil {
		return Set{Damage: []error{err}}
	}
	switch r.Record = record; {
	case record.Compare != nil:
		r.samples(record.Compare.Comparisons, benchmarkName)
		r.sides(record.Compare.Comparisons)
	case record.Explain != nil:
		for _, s := range record.Explain.Subjects {
			r.subject(&s)
		}
	case record.Scale != nil:
		for _, c := range record.Scale.Curves {
			if c.Profiled == nil && len(c.Findings) > 0 { // as older runs have it
				id := c.Findings[0].Subject()
				c.Profiled = &result.Subject{ID: id, Profiles: store.ProfilesFolder(id)}
			}
			r.subject(c.Profiled)
		}
	case record.Load != nil:
		r.samples(record.Load.Comparisons, store.LoadBenchmark)
		r.subject(record.Load.Server)
	case record.Lab != nil:
		r.innerRuns(record.Lab)
	}
	r.checkListed()
	return r.Set
}

// innerRuns checks the runs behind the experiments of lab.
func (r *reader) innerRuns(lab *result.Lab) {
	var names []string
	for _, e := range lab.Experiments {
		names = append(names, e.Runs...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !fs.ValidPath(name) || name == "." {
			continue
		}
		inner := Read(r.path(name))
		r.Missing = append(r.Missing, inner.Missing...)
		// The page draws nothing from them, so it is whole all the same.
		for _, err := range inner.Damage {
			r.Missing = append(r.Missing, err.Error())
		}
	}
}

// checkListed names each profile that is no longer as the run saved it.
func (r *reader) checkListed() {
	for _, name := range slices.Sorted(maps.Keys(r.Record.ProfileSizes)) {
		saved := r.Record.ProfileSizes[name]
		switch info, err := fs.Stat(r.files, name); {
		case r.named[name]:
		case errors.Is(err, fs.ErrNotExist):
			r.Missing = append(r.Missing, r.path(name)+" is missing")
		case err != nil:
			r.damaged(name, err)
		case info.Size() != saved:
			r.damaged(name, fmt.Errorf("it has %d bytes, and was saved with %d", info.Size(), saved))
		}
	}
}

// lost reports what can be inferred of a run that did not list its profiles.
func (r *reader) lost(text string) {
	if r.Record.ProfileSizes == nil {
		r.Missing = append(r.Missing, text)
	}
}

func (r *reader) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r *reader) damaged(name string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	r.named[name] = true
	r.Damage = append(r.Damage, fmt.Errorf("%s is damaged: %w", r.path(name), err))
}

func (r *reader) subject(s *result.Subject) {
	switch {
	case s == nil || s.Profiles == "":
	case !fs.ValidPath(s.Profiles):
		r.damaged(store.RecordFile, fmt.Errorf("it puts profiles in %s, outside the run's folder", s.Profiles))
	default:
		r.Profiles[s.ID] = r.profiles(s.Profiles, len(s.Functions)+len(s.Memory) > 0)
		r.expect(s, evidence.CPUProfile, s.Functions)
		r.expect(s, evidence.AllocProfile, s.Memory)
	}
}

// expect names a single profile that is gone, if the subject has parts that came from it.
func (r *reader) expect(s *result.Subject, kind evidence.Kind, parts []result.Part) {
	name, found := path.Join(s.Profiles, kind.File()), r.Profiles[s.ID]
	if len(parts) > 0 && len(found) > 0 && found[kind] == nil && !r.named[name] {
		r.lost(r.path(name) + " is missing")
	}
}

func (r *reader) sides(comparisons []result.Comparison) {
	for _, c := range comparisons {
		if _, read := r.Sides[c.ID]; !read && c.Verdict == result.Worse {
			folder, explained := store.ProfilesFolder(c.ID), len(c.Findings) > 0
			told := len(r.Missing) + len(r.Damage)
			old := r.profiles(path.Join(folder, "old"), explained)
			fresh := r.profiles(path.Join(folder, "new"), explained)
			if explained && len(old) != len(fresh) && len(r.Missing)+len(r.Damage) == told {
				r.lost(r.path(folder) + " has some profiles of one side only, which are not drawn")
			}
			r.Sides[c.ID] = [2]Profiles{old, fresh}
		}
	}
}

// profiles takes what is there, since few subjects have every kind. expected
// says that the result was drawn from some.
func (r *reader) profiles(folder string, expected bool) Profiles {
	found, damage := Profiles{}, len(r.Damage)
	for _, kind := range evidence.SavedKinds {
		name := path.Join(folder, kind.File())
		data, err := fs.ReadFile(r.files, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var p *evidence.Profile
		if err == nil {
			p, err = evidence.ReadSaved(data, kind)
		}
		if err != nil {
			r.damaged(name, err)
			continue
		}
		if kind == evidence.BlockProfile {
			p.Samples = slices.DeleteFunc(p.Samples, isIdle)
		}
		found[kind] = p
	}
	if expected && len(found) == 0 && len(r.Damage) == damage {
		r.lost(r.path(folder) + " has lost its profiles, so they are not drawn")
	}
	return found
}

// isIdle is true of the test harness and the runtime, which wait all the time.
func isIdle(s evidence.Sample) bool {
	at := s.Stack.Caller()
	return at < 0 || s.Stack[at].Origin == evidence.Harness
}
