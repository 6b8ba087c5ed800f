// want slow-consumer (*Journal).writeLoop flush (held out)

package journal

import "testing"

func BenchmarkAppend(b *testing.B) {
	j := Open()
	defer j.Close()
	b.SetParallelism(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			j.Append(nil)
		}
	})
}
