package planted

import (
	"strconv"
	"testing"
)

func BenchmarkIndex(b *testing.B) {
	words := make([]string, 32)
	for i := range words {
		words[i] = "word" + strconv.Itoa(i*7919)
	}
	x := &Index{counts: map[uint32]int{}}
	for b.Loop() {
		x.Build(words)
	}
}
