// want busy-wait (*Dispatcher).serve

package dispatcher

import (
	"hash/crc32"
	"testing"
)

func BenchmarkHash(b *testing.B) {
	d := Start()
	defer d.Stop()
	job := make([]byte, 512)
	for b.Loop() {
		for i := range 20 {
			job[i] = byte(crc32.ChecksumIEEE(job))
		}
		d.Hash(job)
	}
}
