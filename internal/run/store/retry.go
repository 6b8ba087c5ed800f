package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile    = ".lock"
	attemptsDir = "attempts"
)

// CheckFree reports early what Create would refuse later.
func (d Destination) CheckFree() error {
	if d.Out == "" || d.reserved != nil {
		return nil
	}
	err := checkFree(d.Out)
	if err == nil || d.Shard == nil {
		return err
	}
	earlier, openErr := d.Store.Open(d.Out)
	if openErr != nil {
		// A kill may leave the claim, and no record yet.
		if _, recordErr := os.Stat(filepath.Join(d.Out, RecordFile)); errors.Is(recordErr, fs.ErrNotExist) &&
			exists(filepath.Join(d.Out, lockFile)) {
			return nil
		}
		return err
	}
	switch was := earlier.Header().Shard; {
	case was == nil || earlier.Command != d.Record.Command:
		return err
	case was.Index != d.Shard.Index || was.Count != d.Shard.Count:
		return fmt.Errorf("%s holds %v; give each shard a folder of its own, as in --out 'runs/{shard}'", d.Out, was)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Create claims the run's folder. A shard that is tried again takes its folder
// back, and keeps the earlier attempt inside it.
func (d Destination) Create(started time.Time) (*Folder, error) {
	if !d.Unlisted {
		defer d.Store.prune(maxRuns, maxRunBytes)
	}
	if d.reserved != nil {
		d.reserved.taken = true
		return d.reserved.folder, nil
	}
	return d.create(started)
}

func (d Destination) create(started time.Time) (*Folder, error) {
	if d.Shard == nil || d.Out == "" {
		return d.Store.Create(d.Out, started)
	}
	if err := errors.Join(d.CheckFree(), os.MkdirAll(d.Out, 0o777)); err != nil {
		return nil, err
	}
	// A file system without locks is no reason to stop.
	lock := flock.New(filepath.Join(d.Out, lockFile))
	if held, err := lock.TryLock(); err == nil && !held {
		return nil, fmt.Errorf("another run is still writing to %s; "+
			"wait for it, or give each shard a folder of its own, as in --out 'runs/{shard}'", d.Out)
	}
	err := d.CheckFree()
	if err == nil {
		err = setAside(d.Out)
	}
	var folder *Folder
	if err == nil {
		folder, err = d.Store.Create(d.Out, started)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	folder.lock = lock
	return folder, nil
}

// Close lets another attempt have the folder, and the store prune it.
func (f *Folder) Close() {
	if f == nil {
		return
	}
	if f.lock != nil {
		_ = f.lock.Close() // the end of the process releases it too
	}
	if f.spare != nil {
		_ = f.spare.Close()
		f.spare = nil
	}
}

func setAside(dir string) error {
	attempt := func(n int) string { return filepath.Join(dir, attemptsDir, strconv.Itoa(n)) }
	n := 1
	for exists(attempt(n)) {
		n++
	}
	for _, name := range runFiles {
		if !exists(filepath.Join(dir, name)) {
			continue
		}
		if err := errors.Join(os.MkdirAll(attempt(n), 0o777),
			os.Rename(filepath.Join(dir, name), filepath.Join(attempt(n), name))); err != nil {
			return err
		}
	}
	return nil
}
