package checkout

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// Settle chooses the live path and makes the trees work there.
//
// A go.mod, go.work or symbolic link may point out of the tree, so whatever
// they point at is linked into the same place beside the live path. One that
// points into the user's tree by its absolute path is turned to the copy, or
// both sides would build the same code. goWork is the workspace file in force.
func (w *Workspace) Settle(trees []*Tree, goWork string) error {
	var files []pointerFile
	for _, t := range trees {
		found, err := t.pointerFiles()
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	_, inside := Within(w.Root, goWork)
	outerWork := filepath.IsAbs(goWork) && !inside
	if outerWork {
		files = append(files, readPointers(goWork, goWork))
	}

	base := filepath.Dir(w.Root)
	for _, f := range files {
		base = commonAncestor(base, filepath.Dir(f.home))
		for _, target := range f.targets {
			if !filepath.IsAbs(target) {
				base = commonAncestor(base, highestReach(filepath.Dir(f.home), target))
			}
		}
	}
	w.base = base
	w.Live = w.Mirror(w.Root)
	if err := os.MkdirAll(filepath.Dir(w.Live), 0o777); err != nil {
		return err
	}
	if outerWork {
		outer := &files[len(files)-1]
		outer.copy = w.Mirror(goWork)
		if err := errors.Join(copyAll(goWork, outer.copy, nil), copyAll(goWork+".sum", outer.copy+".sum", nil)); err != nil {
			return err
		}
	}
	for _, f := range files {
		if err := w.redirect(f); err != nil {
			return err
		}
	}
	return nil
}

// Mirror maps a path in or around the user's tree to its place in the workspace.
func (w *Workspace) Mirror(path string) string {
	rel, ok := Within(w.base, path)
	if !ok {
		return path
	}
	return filepath.Join(w.Dir, "live", rel)
}

// A pointerFile is a file that names other paths.
type pointerFile struct {
	home, copy string
	symlink    bool
	targets    []string
}

func (t *Tree) pointerFiles() ([]pointerFile, error) {
	var files []pointerFile
	err := t.Walk(func(rel string, d fs.DirEntry) error {
		home := filepath.Join(t.Workspace.Root, rel)
		switch name := path.Base(rel); {
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(t.Path(rel))
			files = append(files, pointerFile{home: home, copy: t.Path(rel), symlink: true, targets: []string{target}})
			return err
		case name == "go.mod" || name == "go.work":
			files = append(files, readPointers(home, t.Path(rel)))
		}
		return nil
	})
	return files, err
}

// readPointers leaves it to the go command to report a file that is broken.
func readPointers(home, copied string) pointerFile {
	f := pointerFile{home: home, copy: copied}
	data, _ := os.ReadFile(copied)
	var replaces []*modfile.Replace
	if filepath.Base(home) == "go.mod" {
		if mod, err := modfile.Parse(home, data, nil); err == nil {
			replaces = mod.Replace
		}
	} else if work, err := modfile.ParseWork(home, data, nil); err == nil {
		replaces = work.Replace
		for _, use := range work.Use {
			f.targets = append(f.targets, use.Path)
		}
	}
	for _, r := range replaces {
		if r.New.Version == "" {
			f.targets = append(f.targets, r.New.Path)
		}
	}
	return f
}

func (w *Workspace) redirect(f pointerFile) error {
	for _, target := range f.targets {
		if !filepath.IsAbs(target) {
			if err := w.linkOutside(filepath.Join(filepath.Dir(f.home), target)); err != nil {
				return err
			}
			continue
		}
		resolved, err := filepath.EvalSymlinks(target)
		if _, inside := Within(w.Root, resolved); err != nil || !inside {
			continue
		}
		if err := f.retarget(target, w.Mirror(resolved)); err != nil {
			return err
		}
	}
	return nil
}

func (f pointerFile) retarget(from, to string) error {
	if f.symlink {
		return errors.Join(os.Remove(f.copy), os.Symlink(to, f.copy))
	}
	data, err := os.ReadFile(f.copy)
	if err != nil {
		return err
	}
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		directive, _, _ := strings.Cut(line, " //")
		directive = strings.TrimSpace(directive)
		for _, spelled := range []string{modfile.AutoQuote(from), `"` + from + `"`} {
			if before, ok := strings.CutSuffix(" "+directive, " "+spelled); ok {
				lines[i] = before + " " + modfile.AutoQuote(to)
			}
		}
	}
	return os.WriteFile(f.copy, []byte(strings.Join(lines, "\n")), 0o666)
}

// linkOutside makes a path outside the tree appear beside the live path.
func (w *Workspace) linkOutside(target string) error {
	if _, inside := Within(w.Root, target); inside {
		return nil
	}
	if _, above := Within(target, w.Root); above {
		entries, _ := os.ReadDir(target)
		for _, entry := range entries {
			if err := w.linkOutside(filepath.Join(target, entry.Name())); err != nil {
				return err
			}
		}
		return nil
	}
	link := w.Mirror(target)
	if _, err := os.Stat(target); err != nil {
		return nil // dangling for the user too
	}
	info, err := os.Lstat(link)
	switch {
	case err != nil:
		if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
			return err
		}
		return os.Symlink(target, link)
	case info.IsDir() && !sameFile(link, target):
		// It was made to hold a deeper link, which this one covers.
		return errors.Join(os.RemoveAll(link), os.Symlink(target, link))
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// highestReach is the folder that a relative path climbs to before descending.
func highestReach(dir, rel string) string {
	for part := range strings.SplitSeq(filepath.ToSlash(filepath.Clean(rel)), "/") {
		if part != ".." {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func commonAncestor(a, b string) string {
	for {
		if _, ok := Within(a, b); ok || a == filepath.Dir(a) {
			return a
		}
		a = filepath.Dir(a)
	}
}
