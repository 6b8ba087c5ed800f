// Package checkout makes disposable copies of a source tree.
//
// All copies take turns at one path. Each side then builds and runs with the
// same file names and working directory, so unchanged packages compile once,
// equal code gives equal binaries, and no path length favors a side.
package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// A Workspace is a private folder that holds the copies and their binaries.
type Workspace struct {
	Dir string
	// Root is the tree that was copied, and Live is where the active copy stands.
	Root, Live string
	// Shared reports that another run was under way when this one began.
	Shared bool

	base   string // the folder around Root that is mirrored
	lock   *flock.Flock
	active *Tree
}

// Open claims a workspace under parent, and removes those of runs that were
// killed. Workspaces are numbered so that later runs reuse the same paths,
// and with them Go's build cache.
func Open(parent, root string) (*Workspace, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Root: root}
	for slot := 0; ; slot++ {
		dir := filepath.Join(parent, strconv.Itoa(slot))
		if _, err := os.Stat(dir + ".lock"); err != nil && w.lock != nil {
			return w, os.MkdirAll(w.Dir, 0o700)
		}
		lock := flock.New(dir + ".lock")
		free, err := lock.TryLock()
		if err != nil {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", dir, err), w.Close())
		}
		switch {
		case !free:
			w.Shared = true
		case removeAll(dir) == nil && w.lock == nil:
			w.Dir, w.lock = dir, lock
		default:
			_ = lock.Unlock()
		}
	}
}

// Close removes everything in the workspace.
func (w *Workspace) Close() error {
	if w.lock == nil {
		return nil
	}
	return errors.Join(removeAll(w.Dir), w.lock.Unlock())
}

// removeAll also removes read-only folders, which benchmarks may leave.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return robustio.RemoveAll(dir)
}

// A Tree is one copy.
type Tree struct {
	Name      string
	Workspace *Workspace
}

// NewTree makes an empty tree.
func (w *Workspace) NewTree(name string) (*Tree, error) {
	t := &Tree{Name: name, Workspace: w}
	return t, os.MkdirAll(t.parked(), 0o777)
}

func (t *Tree) parked() string { return filepath.Join(t.Workspace.Dir, "trees", t.Name) }

// Path locates a file of the tree. It holds until another tree is activated.
func (t *Tree) Path(rel string) string {
	if t.Workspace.active == t {
		return filepath.Join(t.Workspace.Live, rel)
	}
	return filepath.Join(t.parked(), rel)
}

// Activate moves the tree to the workspace's live path.
func (t *Tree) Activate() error {
	w := t.Workspace
	if w.active == t {
		return nil
	}
	if w.active != nil {
		if err := robustio.Rename(w.Live, w.active.parked()); err != nil {
			return err
		}
		w.active = nil
	}
	if err := robustio.Rename(t.parked(), w.Live); err != nil {
		return err
	}
	w.active = t
	return nil
}

// Clone copies the tree as it stands.
func (t *Tree) Clone(name string) (*Tree, error) {
	clone, err := t.Workspace.NewTree(name)
	if err != nil {
		return nil, err
	}
	return clone, copyAll(t.Path("."), clone.Path("."), nil)
}

// AsUserSees rewrites the live path in a program's output to the user's own.
func (w *Workspace) AsUserSees(text string) string {
	text = strings.ReplaceAll(text, w.Live, w.Root)
	return strings.ReplaceAll(text, filepath.ToSlash(w.Live), w.Root)
}

// Within returns path relative to dir, with slashes, if it lies there.
func Within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// KeptFolder makes the folder that --keep names, which must be new or empty, and returns its absolute path.
func KeptFolder(keep string) (string, error) {
	if entries, err := os.ReadDir(keep); err == nil && len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; give --keep a new folder", keep)
	}
	dir, err := filepath.Abs(keep)
	return dir, errors.Join(err, os.MkdirAll(keep, 0o777))
}
