// want pool-miss Checksum

package frames

import "testing"

func BenchmarkChecksum(b *testing.B) {
	frame := make([]byte, 600)
	for b.Loop() {
		Checksum(frame)
	}
}
