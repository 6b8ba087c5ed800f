// want nothing (held out)

package snapshot

import "testing"

func BenchmarkOn(b *testing.B) {
	f := new(Flags)
	f.Set(map[string]bool{"dark": true, "beta": false})
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			f.On("dark")
		}
	})
}
