package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
)

// A Sandbox is a copy of a tree for a program to run in. Whatever the program writes there can be undone.
type Sandbox struct {
	*Tree
	original *Tree
	files    map[string]fileState // as they should be
}

// A fileState changes whenever a file is written. Of a folder, only the mode counts.
type fileState struct {
	mode           fs.FileMode
	size, modified int64
}

// Sandbox copies the tree as it stands.
func (t *Tree) Sandbox(ctx context.Context) (*Sandbox, error) {
	clone, err := t.Clone(ctx)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Tree: clone, original: t}
	return s, s.Accept()
}

// Accept makes the present state the one that Reset goes back to. The original must have the same files.
func (s *Sandbox) Accept() error {
	s.files = map[string]fileState{}
	return s.visit(func(rel string, state fileState) error {
		s.files[rel] = state
		return nil
	})
}

// Reset undoes what was written, and reports whether there was anything.
func (s *Sandbox) Reset() (changed bool, err error) {
	intact := make(map[string]bool, len(s.files))
	err = s.visit(func(rel string, state fileState) error {
		if was, known := s.files[rel]; known && was == state {
			intact[rel] = true
			return nil
		}
		changed = true
		if err := removeAll(s.Path(rel)); err != nil || !state.mode.IsDir() {
			return err
		}
		return filepath.SkipDir
	})
	if err != nil || len(intact) == len(s.files) {
		return changed, err
	}
	for rel := range s.files {
		if !intact[rel] {
			if err := copyAll(s.original.Path(rel), s.Path(rel), s.Workspace.isPrivate); err != nil {
				return true, err
			}
		}
	}
	return true, s.Accept()
}

// visit goes through everything but the root and the repository.
func (s *Sandbox) visit(see func(rel string, state fileState) error) error {
	return filepath.WalkDir(s.Root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == s.Root {
			return err
		}
		rel, _ := Within(s.Root, path)
		if rel == ".git" && d.IsDir() {
			return filepath.SkipDir
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		state := fileState{mode: info.Mode()}
		if !info.IsDir() {
			state.size, state.modified = info.Size(), info.ModTime().UnixNano()
		}
		return see(rel, state)
	})
}
