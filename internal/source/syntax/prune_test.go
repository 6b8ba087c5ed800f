package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/contend/contend/internal/source/syntax"
)

const prunable = `package p

import (
	"fmt"
	_ "example.com/missing"
	"testing"
)

func init() { setUp() }

//go:noinline
func helper() { later() }

func TestOne(t *testing.T) {
	fmt.Println()
}

func BenchmarkLater(b *testing.B) { later() }

type sink struct{}

func (*sink) Write()     {}
func (*sink) ReadFrom()  { later() }
func (foreign) String() { later() }

var _ = register(later)
`

func TestPrune(t *testing.T) {
	for name, c := range map[string]struct {
		line       int
		spare      bool
		has, lacks string
		benchmarks []string
	}{
		"an unused import keeps its init": {line: 4, has: `_ "fmt"`, lacks: "TestOne"},
		"a missing import goes":           {line: 5, has: "func helper", lacks: "missing"},
		"a helper takes its directive":    {line: 12, has: "BenchmarkLater", lacks: "noinline"},
		"a benchmark is named":            {line: 18, has: "func helper", lacks: "BenchmarkLater", benchmarks: []string{"BenchmarkLater"}},
		"a benchmark can be spared":       {line: 18, spare: true},
		"set-up stays":                    {line: 9},
		"a method takes its type":         {line: 23, has: "BenchmarkLater", lacks: "sink"},
		"a method does not go alone":      {line: 24},
		"a side effect stays":             {line: 26},
	} {
		pruned, benchmarks := syntax.Prune([]byte(prunable), []int{c.line}, c.spare)
		switch text := string(pruned); {
		case c.has == "" && pruned == nil:
		case c.has == "" || !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) || !slices.Equal(benchmarks, c.benchmarks):
			t.Errorf("%s: took out %v, and left\n%s", name, benchmarks, text)
		case strings.Count(text, "\n") != strings.Count(prunable, "\n"):
			t.Errorf("%s: lines moved in\n%s", name, text)
		}
	}
}
