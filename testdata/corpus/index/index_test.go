// want nothing

package index

import "testing"

func BenchmarkHas(b *testing.B) {
	b.StopTimer()
	x := Build(50_000)
	b.StartTimer()
	for range b.N {
		x.Has("word77")
	}
}
