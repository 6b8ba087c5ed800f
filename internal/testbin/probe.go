package testbin

import (
	"fmt"
	"os"
	"path"
)

// The probe is a last benchmark that prints how many allocations the process
// has made, and skips itself. go test reports only a rounded count.
const (
	probeFile   = "zzzz_contend_probe_test.go"
	probeName   = "BenchmarkZZZZContendProbe"
	probeMarker = "contend-mallocs: "

	probeSource = `package %s_test

import (
	contendfmt "fmt"
	contendruntime "runtime"
	contendtesting "testing"
)

func ` + probeName + `(b *contendtesting.B) {
	var stats contendruntime.MemStats
	contendruntime.ReadMemStats(&stats)
	contendfmt.Println("\n` + probeMarker + `" + contendfmt.Sprint(stats.Mallocs))
	b.SkipNow()
}
`
)

// addProbe puts the probe in the package's folder for the length of a build.
// A package outside the tree is not ours to write to, and goes without.
func (b *Builder) addProbe(pkg *Package) (remove func(), err error) {
	if pkg.Dir == "" {
		return func() {}, nil
	}
	file := path.Join(pkg.Dir, probeFile)
	remove = func() { _ = os.Remove(b.Tree.Path(file)) }
	return remove, os.WriteFile(b.Tree.Path(file), fmt.Appendf(nil, probeSource, pkg.Name), 0o666)
}
