package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contend/contend/internal/run/result"
)

var (
	oldTree, newTree, otherTree = strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	bothTrees                   = []string{oldTree, newTree}
	someTerms                   = Terms{"go": "go1.26.0", "machine": "linux/amd64"}
)

func pairAt(second int) *Pair {
	id := result.ID{Package: "example.com/m", Benchmark: "Parse", Procs: 2}
	slower := result.Comparison{
		ID: id, Unit: result.UnitTime, Old: &result.Summary{Center: 100, N: 8}, New: &result.Summary{Center: 150, N: 8},
		Change: new(0.5), Verdict: result.Worse,
	}
	return &Pair{
		Old: oldTree, New: newTree, Apart: 1, Manner: Verdict, Budget: 20, Taken: time.Unix(int64(second), 0).UTC(),
		Parts: []Part{{Of: "Parse", Rows: []Row{{ID: id, Comparisons: []result.Comparison{slower}}}}},
	}
}

func open(t *testing.T, store string, terms Terms, pairs ...*Pair) *Journal {
	t.Helper()
	j, err := Open(store, terms)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range pairs {
		if err := j.Add(p); err != nil {
			t.Fatal(err)
		}
	}
	return j
}

func among(t *testing.T, j *Journal, trees []string) []*Pair {
	t.Helper()
	pairs, err := j.Among(trees)
	if err != nil {
		t.Fatal(err)
	}
	return pairs
}

func TestPairsAreFoundByTheirCodeAndTerms(t *testing.T) {
	store := t.TempDir()
	open(t, store, someTerms, pairAt(2), pairAt(1))

	withEmptyTerm := Terms{"go": "go1.26.0", "machine": "linux/amd64", "added later": ""}
	if got := among(t, open(t, store, withEmptyTerm), bothTrees); !reflect.DeepEqual(got, []*Pair{pairAt(1), pairAt(2)}) {
		t.Errorf("got %+v", got)
	}
	if got := among(t, open(t, store, someTerms), []string{oldTree, otherTree}); len(got) > 0 {
		t.Errorf("for other code: %+v", got)
	}
	if got := among(t, open(t, store, Terms{"go": "go1.27.0", "machine": "linux/amd64"}), bothTrees); len(got) > 0 {
		t.Errorf("for another toolchain: %+v", got)
	}
}

func TestWritersNeedNoLock(t *testing.T) {
	const writers, each = 4, 5
	store := t.TempDir()
	var wg sync.WaitGroup
	for w := range writers {
		j := open(t, store, someTerms)
		wg.Go(func() {
			for i := range each {
				if err := j.Add(pairAt(w*each + i)); err != nil {
					t.Error(err)
				}
				if _, err := j.Among(bothTrees); err != nil {
					t.Errorf("a reader saw half a file: %v", err)
				}
			}
		})
	}
	wg.Wait()
	if got := among(t, open(t, store, someTerms), bothTrees); len(got) != writers*each {
		t.Errorf("%d of %d pairs are there", len(got), writers*each)
	}
}

func TestTheDraftOfAKilledWriterDoesNoHarm(t *testing.T) {
	store := t.TempDir()
	j := open(t, store, someTerms, pairAt(1))
	draft, err := j.writeDraft([]byte(`{"format": 1, "chec`))
	if err != nil {
		t.Fatal(err)
	}
	if got := among(t, open(t, store, someTerms), bothTrees); len(got) != 1 {
		t.Errorf("got %+v", got)
	}
	if err := os.Chtimes(draft, time.Time{}, time.Now().Add(-2*draftAge)); err != nil {
		t.Fatalf("a draft that may be under way was removed: %v", err)
	}
	open(t, store, someTerms)
	if _, err := os.Stat(draft); err == nil {
		t.Error("a stale draft is kept")
	}
}

func TestDamageIsNamed(t *testing.T) {
	replace := func(old, fresh string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(fresh), 1) }
	}
	for name, c := range map[string]struct {
		edit func([]byte) []byte
		want string // nothing if it must still be read
	}{
		"empty":          {func([]byte) []byte { return nil }, "is damaged"},
		"cut":            {func(data []byte) []byte { return data[:len(data)/2] }, "is damaged"},
		"another figure": {replace("150", "105"), "checksum does not match"},
		"other JSON":     {func([]byte) []byte { return []byte("{}") }, "holds no pair"},
		"newer":          {replace(`"format":1`, `"format":2`), "upgrade contend"},
		"reformatted":    {replace(`"old":`, "\r\n  \"old\": "), ""},
		"with a BOM":     {func(data []byte) []byte { return fmt.Append(nil, "\ufeff", string(data)) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := open(t, t.TempDir(), someTerms, pairAt(1))
			files, _ := filepath.Glob(filepath.Join(j.dir, "*"))
			data, err := os.ReadFile(files[0])
			if err == nil {
				err = os.WriteFile(files[0], c.edit(data), 0o666)
			}
			if err != nil {
				t.Fatal(err)
			}
			pairs, err := j.Among(bothTrees)
			if c.want == "" && (err != nil || !reflect.DeepEqual(pairs, []*Pair{pairAt(1)})) {
				t.Errorf("got %+v, %v", pairs, err)
			}
			if said := fmt.Sprint(err); c.want != "" && (!strings.Contains(said, c.want) || !strings.Contains(said, files[0])) {
				t.Errorf("got %v, want the file and %q", err, c.want)
			}
		})
	}
}

func TestAFileIsNoStore(t *testing.T) {
	if _, err := Open("journal.go", someTerms); err == nil || !strings.Contains(err.Error(), "give --store a folder") {
		t.Errorf("got %v", err)
	}
}

// The store in testdata is never recorded again: it stands for those that users have.
func TestAStoreOfFormat1Opens(t *testing.T) {
	store := t.TempDir()
	if err := os.CopyFS(store, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	trees := []string{"74a1e0df76393b629d60f3667b1325aeab2874e2", "ac3aab50155f079999e5d863c6daf1a824f5c8ce"}
	pairs := among(t, open(t, store, someTerms), trees)
	if len(pairs) != 1 || pairs[0].Manner != Verdict || !pairs[0].Explained {
		t.Fatalf("got %+v", pairs)
	}
	c := pairs[0].Parts[0].Rows[0].Comparisons[1]
	if c.Unit != result.UnitBytes || c.Verdict != result.Worse || c.Change == nil || c.Old.Center == 0 || len(c.Findings) == 0 {
		t.Errorf("got %+v", c)
	}
}
