package checkout

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Diff lists the files that are not the same in two trees.
func Diff(a, b *Tree) ([]string, error) {
	before, err := a.digests()
	if err != nil {
		return nil, err
	}
	after, err := b.digests()
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, files := range []map[string]string{before, after} {
		for rel := range files {
			if before[rel] != after[rel] {
				changed[rel] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed)), nil
}

// Walk visits everything in the tree but its folders.
func (t *Tree) Walk(visit func(rel string, d fs.DirEntry) error) error {
	root := t.Path(".")
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		rel, _ := Within(root, path)
		return visit(rel, d)
	})
}

func (t *Tree) digests() (map[string]string, error) {
	digests := map[string]string{}
	return digests, t.Walk(func(rel string, d fs.DirEntry) (err error) {
		if d.Type() == fs.ModeSymlink {
			digests[rel], err = os.Readlink(t.Path(rel))
		} else {
			digests[rel], err = Digest(t.Path(rel))
		}
		return err
	})
}

// SourceDigest fingerprints the files that go into a build. Logs and results
// that appear in the tree meanwhile do not change it.
func (t *Tree) SourceDigest() ([]byte, error) {
	digests, err := t.digests()
	hash := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(digests)) {
		if slices.Contains([]string{".go", ".mod", ".work", ".s", ".c", ".h", ".cc", ".cpp"}, filepath.Ext(rel)) {
			hash.Write([]byte(rel + "\x00" + digests[rel]))
		}
	}
	return hash.Sum(nil), err
}

// Digest fingerprints the content of a file.
func Digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return "", err
	}
	return string(hash.Sum(nil)), nil
}
