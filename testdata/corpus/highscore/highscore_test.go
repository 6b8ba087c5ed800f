// want nothing (held out)

package highscore

import "testing"

func BenchmarkPlay(b *testing.B) {
	board := new(Board)
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for seed := uint64(0); pb.Next(); seed++ {
			board.Play(seed)
		}
	})
}
