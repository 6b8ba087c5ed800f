package syntax

import (
	"go/parser"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func libraryOf(t *testing.T, text string) *Library {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.go"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Near(dir)
}

// spotIn makes a function of statements, one to a line, and finds the one marked with @.
func spotIn(t *testing.T, body string) *Spot {
	t.Helper()
	lines := strings.Split("package a; var pool sync.Pool; func F() {|"+body+"|}", "|")
	line := 1 + slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "@") })
	spot, ok := libraryOf(t, strings.ReplaceAll(strings.Join(lines, "\n"), "@", "")).At("a.F", "/elsewhere/a.go", line)
	if !ok {
		t.Fatalf("no function in %q", body)
	}
	return spot
}

func TestIdleLoops(t *testing.T) {
	for body, want := range map[string]bool{
		"@for !done.Load() {|}": true,
		"for !atomic.CompareAndSwapInt32(&l, 0, 1) {|@runtime.Gosched()|}":                 true,
		"for {|select {|@case v := <-c:|work(v)|default:|}|}":                              true,
		"for {|@mu.Lock()|ready := s.ready|mu.Unlock()|if ready {|return|}|}":              true,
		"for {|@v, ok := q.Pop()|if !ok {|continue|}|work(v)|}":                            true,
		"for {|select {|case v := <-c:|@work(v)|default:|}|}":                              false, // the line is not on the idle path
		"for {|select {|@case <-c:|default:|return|}|}":                                    false, // it drains
		"for {|@select {|case <-c:|case <-d:|}|}":                                          false, // it blocks
		"for {|select {|@case <-quit:|return|default:|}|work()|}":                          false,
		"for {|old := n.Load()|@if n.CompareAndSwap(old, old+1) {|return|}|}":              false, // it retries an update
		"@for time.Since(start) < d {|}":                                                   false, // it stands in for work
		"for b.Loop() {|@n.Load()|}":                                                       false,
		"for i := 0; i < n; i++ {|@if flag.Load() {|count++|}|}":                           false,
		"for range items {|@runtime.Gosched()|}":                                           false,
		"for !stop.Load() {|@sum += sum*31 + 1|}":                                          false,
		"for spins := 0; !ready.Load(); spins++ {|@if spins > 100 {|runtime.Gosched()|}|}": true,
	} {
		if _, got := spotIn(t, body).IdleLoop(); got != want {
			t.Errorf("%s: idle is %v", body, got)
		}
	}
}

func TestLines(t *testing.T) {
	for _, c := range []struct {
		find func(*Spot) (int, bool)
		body string
		want int
	}{
		{(*Spot).LockLine, "a.Lock()|a.Unlock()|b.RLock()|defer b.RUnlock()|@return", 4},
		{(*Spot).PoolFallback, "b, _ := pool.Get().([]byte)|if b == nil {|@b = make([]byte, 9)|}", 2},
		{(*Spot).PoolFallback, "b := cache.Get()|if b == nil {|@b = make([]byte, 9)|}", 0},
		{(*Spot).PoolFallback, "b := pool.Get()|@c := make([]byte, 9)", 0},
		{func(s *Spot) (int, bool) { return s.NearestWrite(2) }, "n := 0|c[i]++|@n++", 3},
		{func(s *Spot) (int, bool) { return s.NearestWrite(2) }, "n := 0|@n += c[i]", 0},
		{func(s *Spot) (int, bool) { return s.NearestWrite(2) }, "for i := range c {|@c[i] = 1|}", 0},
	} {
		if got, _ := c.find(spotIn(t, c.body)); got != c.want {
			t.Errorf("%s: line %d, want %d", c.body, got, c.want)
		}
	}
}

func TestStaleSourceGivesNoAnswer(t *testing.T) {
	l := libraryOf(t, "package a\nfunc (t *T) G() {\nf(func() {})\n}\n")
	if _, ok := l.At("a.F", "a.go", 3); ok {
		t.Error("F was found in G's place")
	}
	if spot, ok := l.At("a.F.(*T).G.func1", "a.go", 3); !ok || spot.Trim("F.(*T).G.func1") != "(*T).G.func1" {
		t.Error("the closure was not found under its own function's name")
	}
}

func TestChanges(t *testing.T) {
	c := Diff(libraryOf(t, "a\nb\nc\nd\ne\nf\n"), libraryOf(t, "a\nB\nc\nd\nf\n"))
	if !c.Touched("a.go", 2) || c.Touched("a.go", 3) || c.Touched("a.go", 5) || c.Within("a.go", 3, 4) || !c.Within("a.go", 4, 5) {
		t.Errorf("got %v", c.lines)
	}
}

func TestEscapeReason(t *testing.T) {
	const log = `./b.go:9:2: other escapes to heap in F:
./b.go:9:2:     from return other (return) at ./b.go:9:9
./a.go:2:7: &Node{...} escapes to heap in Build:
./a.go:2:7:   flow: n ← &{storage for &Node{...}}:
./a.go:2:7:     from &Node{...} (spill) at ./a.go:2:7
./a.go:2:7:     from return n (return) at ./a.go:13:2
./a.go:2:7: &Node{...} escapes to heap
`
	l := libraryOf(t, "package a\nfunc F() {}\n")
	l.Compiler = recordedLog(log)
	spot, _ := l.At("a.F", "a.go", 2)
	const want = "&Node{...} escapes to heap, from return n (return) at a.go:13"
	if got := spot.Escapes(); len(got) != 1 || got[0].String() != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyCodeMakesAnEdit(t *testing.T) {
	const before = "package a\nconst n = 1\nfunc F() int {\nreturn n\n}\n"
	for after, want := range map[string][2]bool{ // whether F was edited, and whether a value that it names was
		"package a\nconst n = 1\nfunc F() int {\n// why\n\n\treturn  n\n}\n": {false, false},
		"package a\nconst n = 1\nfunc F() int {\nreturn n + 1\n}\n":          {true, false},
		"package a\nconst n = 2\nfunc F() int {\nreturn n\n}\n":              {false, true},
	} {
		fresh := libraryOf(t, after)
		changes := Diff(libraryOf(t, before), fresh)
		spot, _ := fresh.At("a.F", "a.go", 4)
		_, _, value := changes.ChangedValue(spot)
		if got := [2]bool{changes.Of(spot).Edited, value}; got != want {
			t.Errorf("%q: got %v, want %v", after, got, want)
		}
	}
}

func TestShardedLocks(t *testing.T) {
	const types = "package a\nimport \"sync\"\ntype shard struct{ mu sync.Mutex }\n"
	for code, want := range map[string]Shards{
		"var all [8]shard\nfunc F(i int) { all[i].mu.Lock() }":                 {"all", 8},
		"type M struct{ parts []*shard }\nfunc (s *shard) F() { s.mu.Lock() }": {"parts", 0},
		"var locks [4]sync.Mutex\nfunc F(i int) { locks[i].Lock() }":           {"locks", 4},
		"var one shard\nfunc F() { one.mu.Lock() }":                            {},
	} {
		spot, _ := libraryOf(t, types+code).At("a.F", "a.go", 5)
		if got, _ := spot.LockShards(); got != want {
			t.Errorf("%s: got %v, want %v", code, got, want)
		}
	}
}

func TestLongStringsAreNotQuoted(t *testing.T) {
	if got, want := Abridge(`f("%d", "postgres://me:hunter2@db", x)`), `f("%d", "…", x)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A recordedLog is a compiler that has only its diagnostics to give.
type recordedLog string

func (recordedLog) List(string, bool) Listing { return Listing{} }

func (log recordedLog) Diagnose(string, bool) string { return string(log) }

func TestAClosureIsQuotedBriefly(t *testing.T) {
	call, err := parser.ParseExpr("sort.Slice(items, func(a, b int) bool { return a < b })")
	if got := Code(call); err != nil || got != "sort.Slice(items, func…)" {
		t.Errorf("got %q, %v", got, err)
	}
}
