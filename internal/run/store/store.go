// Package store keeps a run's folder: it writes as the run goes, so that a
// killed run still opens, and it reads back every format that was ever saved.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/contend/contend/internal/run/result"
)

// The files of a run folder.
const (
	RecordFile = "run.json"
	OldFile    = "old.txt"
	NewFile    = "new.txt"
	SlicesFile = "slices.txt"
	// HistogramsFile has the books of each step of a shard of load.
	HistogramsFile = "histograms.json"

	profilesDir = "profiles"
)

// LoadBenchmark names the slices of a comparison of services, in OldFile and NewFile.
func LoadBenchmark(id result.ID) string {
	name := "BenchmarkLoad"
	if id.Connections > 0 {
		name += fmt.Sprint("/c=", id.Connections)
	}
	if id.Rate > 0 {
		name += fmt.Sprint("/rate=", id.Rate)
	}
	return name
}

// A Record is the content of run.json.
type Record struct {
	Format  int       `json:"format"`
	Command string    `json:"command"`
	Version string    `json:"version"` // of contend
	Started time.Time `json:"started"`
	Args    []string  `json:"args"`
	// Flags holds the value that each flag had, defaults included.
	Flags   map[string]string `json:"flags"`
	Seed    uint64            `json:"seed"`
	Machine Machine           `json:"machine"`
	Go      string            `json:"go,omitempty"` // the toolchain, of a run with one side
	// ProfileSizes has the size of each file under profiles/, so that a lost one can be named.
	ProfileSizes map[string]int64 `json:"profile_sizes,omitempty"`

	// Compare holds the revisions and toolchains as well as the verdicts.
	Compare *result.Compare `json:"compare,omitempty"`
	Explain *result.Explain `json:"explain,omitempty"`
	Scale   *result.Scale   `json:"scale,omitempty"`
	Load    *result.Load    `json:"load,omitempty"`
	Lab     *result.Lab     `json:"lab,omitempty"`
	Bisect  *result.Bisect  `json:"bisect,omitempty"`
	History *result.History `json:"history,omitempty"`

	// Samples has the old and the new side's, for each comparison in turn. Earlier releases did not save them here.
	Samples [][2][]float64 `json:"samples,omitempty"`
}

// Stamped completes a record, and takes the credentials out of it.
func (r Record) Stamped(started time.Time, cpuName string, redactor Redactor) Record {
	flags := map[string]string{}
	for name, value := range r.Flags {
		flags[name] = redactor.Args([]string{value})[0]
	}
	r.Format, r.Started, r.Machine = result.Format, started.UTC().Truncate(time.Second), ThisMachine(cpuName)
	r.Args, r.Flags = redactor.Args(r.Args), flags
	return r
}

// Conceal replaces a value that may hold credentials, wherever it ends an argument.
func (r *Record) Conceal(value, with string) {
	r.Args = slices.Clone(r.Args)
	for i, arg := range r.Args {
		if flag, ok := strings.CutSuffix(arg, value); ok && (flag == "" || flag[0] == '-') {
			r.Args[i] = flag + with
		}
	}
	for name := range r.Flags {
		if r.Flags[name] == value {
			r.Flags[name] = with
		}
	}
}

// A Destination says where a run is saved.
type Destination struct {
	Store Store
	Out   string        // a new folder in the store if empty
	Shard *result.Shard // nil for a whole job
	// Record is the start of run.json: the command, version, arguments and flags.
	Record Record
	// Unlisted marks a run that is only a step of another. It never becomes the latest.
	Unlisted bool

	reserved *Reservation
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9=_-]+`)

// ProfilesFolder is where a benchmark's profiles go, within the run's folder.
// A checksum keeps apart the names that look alike once they are made safe.
func ProfilesFolder(id result.ID) string {
	if id == (result.ID{}) {
		return profilesDir
	}
	name := unsafeInName.ReplaceAllString(id.Benchmark, "_")
	whole := id.Package + " " + id.Benchmark
	if id.Connections > 0 || id.Rate > 0 {
		whole += fmt.Sprint(" ", id.Connections, id.Rate)
	}
	return fmt.Sprintf("%s/%.60s-%d-%08x", profilesDir, name, id.Procs, crc32.ChecksumIEEE([]byte(whole)))
}

// A Machine is where a run was taken.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
}

// ThisMachine describes the machine, given its processor's name.
func ThisMachine(cpu string) Machine {
	return Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpu, Cores: runtime.NumCPU()}
}

// A Store is the folder that holds runs and scratch space by default.
type Store struct{ Dir string }

// Default is $CONTEND_CACHE, or else a folder under the user's cache folder.
func Default() (Store, error) {
	dir := os.Getenv("CONTEND_CACHE")
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return Store{}, fmt.Errorf("%w; set CONTEND_CACHE to a folder that contend may use", err)
		}
		dir = filepath.Join(cache, "contend")
	}
	dir, err := filepath.Abs(dir)
	return Store{dir}, err
}

// Scratch is where copies of source trees and binaries go.
func (s Store) Scratch() string { return filepath.Join(s.Dir, "work") }

func (s Store) runs() string   { return filepath.Join(s.Dir, "runs") }
func (s Store) latest() string { return filepath.Join(s.Dir, "latest") }

// A Folder is a run being written.
type Folder struct {
	Dir  string
	lock *flock.Flock // tells other processes that the run is under way
	// spare is a descriptor that is given up for each write, in case the run has used all others.
	spare *os.File
}

// runFiles are what a run may write in its folder.
var runFiles = []string{RecordFile, OldFile, NewFile, SlicesFile, HistogramsFile, profilesDir}

func checkFree(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; give --out a folder", dir)
	}
	for _, name := range runFiles {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return errTaken(dir, name)
		}
	}
	return nil
}

func errTaken(dir, name string) error {
	return fmt.Errorf("%s already holds %s, which would be lost; remove it, or give --out another folder", dir, name)
}

// Create claims dir for a run, or a new folder in the store if dir is empty.
func (s Store) Create(dir string, started time.Time) (*Folder, error) {
	err := os.MkdirAll(s.runs(), 0o700)
	if err != nil {
		return nil, err
	}
	inStore := dir == ""
	if inStore {
		dir, err = os.MkdirTemp(s.runs(), started.Format("20060102-150405-"))
	} else if err = checkFree(dir); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	// Of two runs given the same folder, only one can create this file.
	claim, err := os.OpenFile(filepath.Join(dir, SlicesFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, errTaken(dir, SlicesFile)
	} else if err != nil {
		return nil, err
	}
	if err := claim.Close(); err != nil {
		return nil, err
	}
	folder := &Folder{Dir: dir}
	folder.spare, _ = os.Open(os.DevNull) // without it, writes merely have no reserve
	if inStore {
		folder.lock = flock.New(filepath.Join(dir, lockFile))
		_, _ = folder.lock.TryLock() // where locks do not work, nothing is pruned either
	}
	return folder, nil
}

// withSpare frees a descriptor for a write.
func (f *Folder) withSpare(write func() error) error {
	if f.spare != nil {
		_ = f.spare.Close()
		defer func() { f.spare, _ = os.Open(os.DevNull) }()
	}
	return write()
}

// MarkLatest makes a folder the one that Open finds by default.
func (s Store) MarkLatest(f *Folder) error {
	return f.withSpare(func() error { return replace(s.latest(), []byte(f.Dir)) })
}

// Save writes run.json.
func (f *Folder) Save(record *Record) error {
	if err := f.withSpare(func() error { return record.listProfiles(f.Dir) }); err != nil {
		return err
	}
	record.listSamples()
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return err
	}
	return f.Write(RecordFile, data.Bytes())
}

// listProfiles notes the profiles that a folder holds.
func (r *Record) listProfiles(dir string) error {
	return fs.WalkDir(os.DirFS(dir), profilesDir, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if r.ProfileSizes == nil {
			r.ProfileSizes = map[string]int64{}
		}
		r.ProfileSizes[name] = info.Size()
		return nil
	})
}

// Write replaces a file in one step, so that a reader never sees half of it.
func (f *Folder) Write(name string, data []byte) error {
	return f.withSpare(func() error { return replace(filepath.Join(f.Dir, name), data) })
}

// Append adds to a file.
func (f *Folder) Append(name string, data []byte) error {
	return f.withSpare(func() error { return appendTo(filepath.Join(f.Dir, name), data) })
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func replace(path string, data []byte) error {
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	err := os.WriteFile(draft, data, 0o666)
	if err == nil {
		err = robustio.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
