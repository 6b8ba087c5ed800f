// want chan-contention feed countLetters

package wordcount

import (
	"strings"
	"testing"
)

func BenchmarkLetters(b *testing.B) {
	text := strings.Repeat("the quick brown fox ", 500)
	for b.Loop() {
		Letters(text, 4)
	}
}
