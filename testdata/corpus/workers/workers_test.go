// want nothing

package workers

import "testing"

func BenchmarkSubmit(b *testing.B) {
	p, job := Start(), make([]byte, 128<<10)
	for range b.N {
		p.Submit(job)
	}
	p.Close()
}
