// Package journal stores the pairs of commits that were compared, so that none is measured twice.
//
// A store has a folder for each set of terms, such as the machine, the toolchain and the flags. In it, each pair
// is a file that is written whole under another name and then renamed, and never changed. So a kill loses
// at most the pair under way, writers need no lock, and stores are merged by copying one into the other.
//
// The format is a promise: what a release stored must always be read.
package journal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/contend/contend/internal/plaintext"
)

// Format is the version of a pair's file.
const Format = 1

const (
	maxFileBytes = 64 << 20
	// named is how much of each tree's ID goes into the name of a file.
	named = 12

	draftPattern = "draft-*.tmp"
	// A draft that is this old was left by a writer that was killed.
	draftAge = 24 * time.Hour
)

var fileName = regexp.MustCompile(`^([0-9a-f]{12})-([0-9a-f]{12})-[0-9a-f]{16}\.json$`)

// A Journal is the pairs of a store that were measured on the same terms.
type Journal struct{ dir string }

// Terms are all that a measurement depends on beside the code, by name. Only their digest is stored.
type Terms map[string]string

func (t Terms) digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		// An empty term counts as none, so that a later release can add one and keep what was stored.
		if t[name] != "" {
			_, _ = fmt.Fprintf(hash, "%q=%q\n", name, t[name])
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Open makes the store if need be, and checks that it can be written.
func Open(store string, terms Terms) (*Journal, error) {
	j := &Journal{filepath.Join(store, terms.digest())}
	if info, err := os.Stat(store); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give --store a folder", store)
	}
	err := os.MkdirAll(j.dir, 0o777)
	if err == nil {
		var draft string
		draft, err = j.writeDraft(nil)
		_ = os.Remove(draft)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give --store a folder that contend may write to", err)
	}
	j.removeStaleDrafts()
	return j, nil
}

func (j *Journal) removeStaleDrafts() {
	entries, _ := os.ReadDir(j.dir) // it is only housekeeping
	for _, entry := range entries {
		isDraft, _ := filepath.Match(draftPattern, entry.Name())
		if info, err := entry.Info(); isDraft && err == nil && time.Since(info.ModTime()) > draftAge {
			_ = os.Remove(filepath.Join(j.dir, entry.Name()))
		}
	}
}

// An envelope is the content of a file.
type envelope struct {
	Format int `json:"format"`
	// Checksum is the SHA-256 of Pair, without the spaces between its tokens.
	Checksum string          `json:"checksum"`
	Pair     json.RawMessage `json:"pair"`
}

func checksum(pair []byte) string { return fmt.Sprintf("%x", sha256.Sum256(pair)) }

// Add stores a pair.
func (j *Journal) Add(p *Pair) error {
	pair, err := json.Marshal(p)
	if err != nil {
		return err
	}
	sum := checksum(pair)
	data, err := json.Marshal(envelope{Format, sum, pair})
	if err != nil {
		return err
	}
	draft, err := j.writeDraft(append(data, '\n'))
	if err == nil {
		err = robustio.Rename(draft, filepath.Join(j.dir, fmt.Sprintf("%.*s-%.*s-%.16s.json", named, p.Old, named, p.New, sum)))
	}
	if err != nil {
		_ = os.Remove(draft)
		return fmt.Errorf("storing a measured pair: %w", err)
	}
	return nil
}

// writeDraft waits for the disk, so that a crash cannot leave an empty file under a pair's name.
func (j *Journal) writeDraft(data []byte) (path string, err error) {
	file, err := os.CreateTemp(j.dir, draftPattern)
	if err != nil {
		return "", err
	}
	_ = file.Chmod(0o644) // others may share the store, but some file systems have no modes
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}

// Among returns the pairs whose sides are both among the trees, the oldest first.
func (j *Journal) Among(trees []string) ([]*Pair, error) {
	wanted := map[string]bool{}
	for _, tree := range trees {
		wanted[tree[:named]] = true
	}
	entries, err := os.ReadDir(j.dir)
	if err != nil {
		return nil, err
	}
	var pairs []*Pair
	var damage []error
	for _, entry := range entries {
		if sides := fileName.FindStringSubmatch(entry.Name()); sides != nil && wanted[sides[1]] && wanted[sides[2]] {
			p, err := read(filepath.Join(j.dir, entry.Name()))
			if err != nil {
				damage = append(damage, err)
			}
			pairs = append(pairs, p)
		}
	}
	if len(damage) > 0 {
		return nil, firstFew(damage)
	}
	slices.SortStableFunc(pairs, func(a, b *Pair) int { return a.Taken.Compare(b.Taken) })
	return pairs, nil
}

func firstFew(damage []error) error {
	const few = 5
	if len(damage) > few {
		damage = append(damage[:few], fmt.Errorf("and %d more files", len(damage)-few))
	}
	return errors.Join(damage...)
}

func read(path string) (*Pair, error) {
	damaged := func(cause error) (*Pair, error) {
		return nil, fmt.Errorf("%s is damaged: %w; delete it, and that pair will be measured again", path, cause)
	}
	data, err := readText(path)
	if err != nil {
		return damaged(err)
	}
	// The version is read alone first: a newer format may not fit at all.
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err != nil {
		return damaged(err)
	}
	if version.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this contend reads up to %d; upgrade contend, or give --store another folder",
			path, version.Format, Format)
	}
	var e envelope
	var compact bytes.Buffer
	if json.Unmarshal(data, &e) != nil || e.Format < 1 || json.Compact(&compact, e.Pair) != nil {
		return damaged(errors.New("it holds no pair"))
	}
	if checksum(compact.Bytes()) != e.Checksum {
		return damaged(errors.New("its checksum does not match"))
	}
	p := &Pair{}
	if err := cmp.Or(json.Unmarshal(e.Pair, p), p.validate()); err != nil {
		return damaged(err)
	}
	return p, nil
}

func readText(path string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return nil, fmt.Errorf("it is no ordinary file of up to %d MB", maxFileBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return plaintext.Decode(data)
}
