package rules_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/suite"
	"github.com/contend/contend/internal/testutil/corpus"
)

var record = flag.Bool("record", false, "run the corpus, and replace the recorded evidence")

const corpusDir = "../../../testdata/corpus"

func TestCorpus(t *testing.T) {
	programs, err := corpus.Read(corpusDir)
	if err != nil || len(programs) == 0 {
		t.Fatalf("reading the corpus: %d programs, %v", len(programs), err)
	}
	for _, p := range programs {
		t.Run(p.Name, func(t *testing.T) {
			if !*record {
				t.Parallel()
			}
			var findings []rules.Finding
			if fresh := recorded(t, p, false); p.Old == nil {
				findings = rules.Diagnose(fresh)
			} else {
				old := recorded(t, p, true)
				findings = rules.Regression{
					Old: old, New: fresh, Changes: syntax.Diff(old.Source, fresh.Source),
					Ratio: fresh.NsPerOp / old.NsPerOp, Memory: bytesPerOp(fresh) > bytesPerOp(old),
				}.Explain()
			}
			for _, f := range findings {
				t.Logf("%s %s:%d (%.2f) %s %s", f.Cause, f.At.Short(), f.At.Line, f.Share, f.Evidence, f.Remedy)
				checkFigures(t, f)
			}
			first := append(findings, rules.Finding{})[0]
			if !p.Accepts(string(first.Cause), first.Mechanism, first.At.Func) || first.Doubt != "" {
				t.Errorf("got %s/%s in %q, want %s/%s in %v",
					first.Cause, first.Mechanism, first.At.Func, p.Cause, p.Mechanism, p.Functions)
			}
		})
	}
}

// bytesPerOp leaves out the few objects that the runtime allocates for itself.
func bytesPerOp(c rules.Case) float64 {
	objects, bytes := c.Allocs.Total()
	if objects < c.Allocs.Ops/2 {
		return 0
	}
	return math.Round(bytes / max(c.Allocs.Ops, 1))
}

// checkFigures wants figures that are documented, and that JSON can hold.
func checkFigures(t *testing.T, f rules.Finding) {
	t.Helper()
	if _, err := json.Marshal(f.Figures); err != nil || len(f.Figures) == 0 {
		t.Errorf("%s has the figures %v", f.Cause, f.Figures)
	}
	doc := readDoc(t, "output.md")
	for name := range f.Figures {
		if !strings.Contains(doc, "`"+name+"`") {
			t.Errorf("the figure %s of %s is not in output.md", name, f.Cause)
		}
	}
}

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../../docs", name))
	check(t, err)
	return string(text)
}

// recorded returns the evidence of a program, or of its old version.
func recorded(t *testing.T, p corpus.Program, old bool) rules.Case {
	t.Helper()
	file := filepath.Join("testdata", p.Name+".json.gz")
	root := corpusDir
	var code []byte // in place of the corpus's own
	if old {
		file, root = filepath.Join("testdata", p.Name+".old.json.gz"), copyOf(t, p, p.Old)
		code = p.Old
	}
	if *record {
		save(t, file, collectFrom(t, copyOf(t, p, code), p.Name))
	}
	return rules.Case{Evidence: load[*evidence.Evidence](t, file), Source: sourceIn(t, root)}
}

func load[T any](t *testing.T, file string) (recording T) {
	t.Helper()
	in, err := os.Open(file)
	check(t, err)
	defer func() { check(t, in.Close()) }()
	unzipped, err := gzip.NewReader(in)
	check(t, err)
	check(t, json.NewDecoder(unzipped).Decode(&recording))
	return recording
}

func sourceIn(t *testing.T, root string) *syntax.Library {
	source := syntax.New(func(name string) string { return filepath.Join(root, name) })
	source.Compiler = syntax.GoList(t.Context(), proc.Command{Path: "go", Args: []string{"list"}})
	return source
}

func copyDir(t *testing.T, from string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

func copyOf(t *testing.T, p corpus.Program, code []byte) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, p.Name), os.DirFS(filepath.Join(corpusDir, p.Name))))
	check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module corpus\n\ngo 1.26\n"), 0o666))
	if code != nil {
		check(t, os.WriteFile(filepath.Join(dir, p.Name, p.Name+".go"), code, 0o666))
	}
	return dir
}

func collectFrom(t *testing.T, dir, name string) *evidence.Evidence {
	t.Helper()
	s, err := suite.Open(t.Context(), t.TempDir(), suite.Options{Dir: dir, Patterns: []string{"./" + name}})
	check(t, err)
	defer s.Close()
	for found, err := range s.Packages(t.Context(), (*gobench.Builder).CompileProbed, func(string) {}) {
		check(t, err)
		if len(found) == 1 {
			collected, err := collect.Benchmark{
				Target: found[0].Target, Name: found[0].Name, Dir: t.TempDir(), Length: collect.DefaultLength,
			}.Collect(t.Context())
			check(t, err)
			return collected.Evidence
		}
	}
	t.Fatal("no single benchmark: ", s.Failures)
	return nil
}

func save[T any](t *testing.T, file string, ev T) {
	t.Helper()
	data, err := json.Marshal(ev)
	check(t, err)
	out, err := os.Create(file)
	check(t, err)
	zipped, err := gzip.NewWriterLevel(out, gzip.BestCompression)
	check(t, err)
	_, err = zipped.Write(goroot.ReplaceAll(data, []byte(`"File":"`)))
	check(t, errors.Join(err, zipped.Close(), out.Close()))
}

// goroot is left out of recordings: it says where Go was installed.
var goroot = regexp.MustCompile(`"File":"[^"]*?/src/`)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
