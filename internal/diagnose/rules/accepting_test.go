package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/rules"
	"github.com/contend/contend/internal/source/syntax"
)

func TestAServerThatClosesItsConnectionsIsToldSo(t *testing.T) {
	const code = "package a\nfunc list() {\n header()\n encode()\n}\nfunc main() {\n serve()\n}\n"
	inList := evidence.Stack{{Func: "a.list", File: "a.go", Line: 4}}
	inAccept := evidence.Stack{{Func: "net.(*TCPListener).Accept", Origin: evidence.Library}, {Func: "a.main", File: "a.go", Line: 7}}
	side := func(code string, accepting, bytes float64) rules.Case {
		window := evidence.Window{Wall: time.Second, CPU: time.Second, Ops: 1000}
		return rules.Case{Source: sourceOf(t, code), Evidence: &evidence.Evidence{
			NsPerOp: 5e4,
			CPU: &evidence.Profile{Window: window, Samples: []evidence.Sample{
				{Stack: inList, Count: 200, Value: 200e6}, {Stack: inAccept, Count: accepting, Value: accepting * 1e6},
			}},
			Allocs: &evidence.Profile{Window: window, Rate: 1, Samples: []evidence.Sample{
				{Stack: inList, Count: 1000, Value: 1000 * bytes, Size: bytes},
			}},
		}}
	}
	old := side(code, 1, 64)
	// Where no changed line says how connections are kept, it is shown where they are accepted.
	for edit, line := range map[string]int{`set("Connection", "close")`: 3, "other()": 7} {
		fresh := side(strings.Replace(code, "header()", edit, 1), 200, 800)
		found := rules.Regression{Old: old, New: fresh, Changes: syntax.Diff(old.Source, fresh.Source), Ratio: 2, Memory: true}.Explain()
		if len(found) != 1 || found[0].Cause != rules.ConnectionChurn || found[0].At.Line != line {
			t.Fatalf("%s: got %+v", edit, found)
		}
		checkFigures(t, found[0])
	}
}
