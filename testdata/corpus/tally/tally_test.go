// want chan-contention (*Tally).Record (*Tally).run

package tally

import "testing"

func BenchmarkRecord(b *testing.B) {
	t := Start()
	defer t.Stop()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			t.Record(i % 256)
		}
	})
}
