// want nothing

package shards

import (
	"math/rand"
	"testing"
)

func BenchmarkPut(b *testing.B) {
	m := new(Map)
	b.RunParallel(func(pb *testing.PB) {
		value, keys := make([]byte, 1024), rand.New(rand.NewSource(rand.Int63()))
		for pb.Next() {
			m.Put(keys.Intn(4096), value)
		}
	})
}
