package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// CopyIn copies files and folders from the user's tree. It passes over those
// that no longer exist, and those that the tree has already.
func (t *Tree) CopyIn(ctx context.Context, rels ...string) error {
	w := t.Workspace
	for _, rel := range rels {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := copyAll(filepath.Join(w.Root, rel), t.Path(rel), w.isPrivate); err != nil {
			return err
		}
	}
	return nil
}

// TakeTests replaces the tree's test files and test data with another tree's.
func (t *Tree) TakeTests(from *Tree) error {
	changed := slices.DeleteFunc(Diff(t, from), func(rel string) bool {
		return !strings.HasSuffix(rel, "_test.go") && !strings.Contains("/"+rel, "/testdata/")
	})
	t.HasForeignTests = len(changed) > 0
	// All go first, since a file of one tree may be a folder of the other.
	for _, rel := range changed {
		if !IsWithin(t.Root, resolved(t.Path(path.Dir(rel)))) {
			return fmt.Errorf("%s lies behind a link that leaves the repository", rel)
		}
		if err := os.RemoveAll(t.Path(rel)); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
		delete(t.digests, rel)
	}
	for _, rel := range changed {
		if digest, ok := from.digests[rel]; ok {
			t.digests[rel] = digest
			if err := copyAll(from.Path(rel), t.Path(rel), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolved follows the links in a path, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// isPrivate keeps repositories, and the workspace itself, out of the copies.
func (w *Workspace) isPrivate(path string) bool {
	return filepath.Base(path) == ".git" || path == filepath.Dir(w.Dir)
}

// copyAll copies a file or folder, and never overwrites.
func copyAll(src, dst string, skip func(string) bool) error {
	return filepath.WalkDir(src, func(from string, d fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			return nil
		case err != nil:
			return err
		case skip != nil && skip(from):
			if d.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		to := filepath.Join(dst, strings.TrimPrefix(from, src))
		if d.IsDir() {
			return os.MkdirAll(to, 0o777)
		}
		if _, err := os.Lstat(to); err == nil || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return copyEntry(from, to, d)
	})
}

func copyEntry(from, to string, d fs.DirEntry) error {
	if d.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	info, err := d.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
