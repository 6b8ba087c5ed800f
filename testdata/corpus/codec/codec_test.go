// want pool-miss (*Codec).Encode (held out)

package codec

import (
	"bytes"
	"testing"
)

func BenchmarkPack(b *testing.B) {
	data := bytes.Repeat([]byte("abcab"), 60)
	for b.Loop() {
		Pack(data)
	}
}
