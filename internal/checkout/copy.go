package checkout

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Ignored files are often needed (generated code, go.work, test data) and
// often huge (build output), so only this much of them is copied.
const (
	maxIgnoredBytes = 256 << 20
	maxIgnoredFiles = 20_000
)

// CopyIn copies files and folders from the user's tree, and passes over those
// that no longer exist.
func (t *Tree) CopyIn(ctx context.Context, rels []string) error {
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

// CopyMissing copies from another tree whatever lies at or below rel and is
// not in this one.
func (t *Tree) CopyMissing(from *Tree, rel string) error {
	return copyAll(from.Path(rel), t.Path(rel), nil)
}

// isPrivate keeps repositories, and the workspace itself, out of the copies.
func (w *Workspace) isPrivate(path string) bool {
	return filepath.Base(path) == ".git" || path == filepath.Dir(w.Dir)
}

// PickIgnored expands ignored files and folders to the files worth copying,
// and reports whether some had to be left out.
func (w *Workspace) PickIgnored(entries []string) (files []string, complete bool) {
	type candidate struct {
		rel  string
		size int64
	}
	var all []candidate
	complete = true
	for _, entry := range entries {
		count := 0
		_ = filepath.WalkDir(filepath.Join(w.Root, entry), func(file string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case d.IsDir() && (w.isPrivate(file) || isToolFolder(file)):
				return filepath.SkipDir
			case count >= maxIgnoredFiles:
				complete = false
				return filepath.SkipAll
			case !d.IsDir():
				if info, err := d.Info(); err == nil {
					rel, _ := Within(w.Root, file)
					all, count = append(all, candidate{rel, info.Size()}), count+1
				}
			}
			return nil
		})
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(urgency(a.rel), urgency(b.rel)), cmp.Compare(a.size, b.size))
	})
	var total int64
	for _, c := range all {
		if total+c.size > maxIgnoredBytes || len(files) == maxIgnoredFiles {
			complete = false
			continue
		}
		files, total = append(files, c.rel), total+c.size
	}
	return files, complete
}

// isToolFolder recognizes editors' and package managers' folders, and nested
// checkouts kept in hidden ones.
func isToolFolder(dir string) bool {
	name := filepath.Base(dir)
	return name == "node_modules" || strings.HasPrefix(name, ".")
}

func urgency(rel string) int {
	switch {
	case strings.HasSuffix(rel, ".go") || strings.HasPrefix(path.Base(rel), "go."):
		return 0
	case strings.Contains("/"+rel, "/testdata/"):
		return 1
	}
	return 2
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
