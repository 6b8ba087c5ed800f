package benchloop

import (
	"library"
	"math/bits"
	"math/rand"
	"slices"
	"sort"
	"testing"
)

func check(testing.TB, int) {}

func BenchmarkOnce(b *testing.B) { // want "ignores b.N"
	b.ResetTimer()
	for range 1000 {
		check(b, store(1))
	}
}

func BenchmarkOuterCount(b *testing.B) {
	b.Run("inner", func(inner *testing.B) { // want "ignores b.N"
		for range b.N {
			store(1)
		}
	})
	b.RunParallel(func(*testing.PB) { store(1) }) // want "never calls pb.Next"
}

func BenchmarkSize(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink = fib(b.N) // want "grows with b.N"
		sink = fib(i)   // want "grows with b.N"
	}
}

func BenchmarkSizeAlone(b *testing.B) {
	library.Primes(b.N) // want "grows with b.N"
}

func BenchmarkSizedSlice(b *testing.B) {
	data := make([]int, b.N)
	for i := range b.N {
		data[i] = rand.Intn(b.N)
	}
	sort.Ints(data) // want "grows with b.N"
}

func BenchmarkDiscards(b *testing.B) {
	for i := 0; i < b.N; i++ {
		add(i, 2) // want "result of add is discarded"
	}
	for i := range b.N {
		_ = library.Mix(uint(i)) // want "is discarded"
	}
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			bits.OnesCount(7) // want "is discarded"
		}
	})
}

func BenchmarkSorts(b *testing.B) {
	data := rand.Perm(100)
	for b.Loop() {
		slices.Sort(data) // want "already sorted"
	}
	for range b.N {
		copy(data, data)
		same := data[:]
		sort.Sort(sort.IntSlice(same)) // want "already sorted"
	}
	for range b.N {
		quicksort(data) // want "already sorted"
	}
}

func BenchmarkSortedInput(b *testing.B) {
	data := []int{1, 2, 3}
	for b.Loop() {
		slices.Sort(data)
	}
}

func BenchmarkRestores(b *testing.B) {
	data, work := rand.Perm(100), make([]int, 100)
	for b.Loop() {
		copy(work, data)
		slices.Sort(work)
	}
	for b.Loop() {
		slices.Sort(slices.Clone(data))
	}
}

func BenchmarkKeeps(b *testing.B) {
	for b.Loop() {
		add(1, 2)
	}
	for range b.N {
		sink = add(1, 2)
	}
	for range b.N {
		store(1)
	}
	for range b.N {
		kept(1)
	}
	for range b.N {
		fib(20)
	}
}

func BenchmarkOneInputEach(b *testing.B) {
	inputs := library.Primes(b.N)
	b.ResetTimer()
	for i := range b.N {
		store(inputs[i])
	}
}

func repeat(n int) {
	for range n {
		store(1)
	}
}

func helper(b *testing.B)                  { repeat(b.N) }
func BenchmarkThroughHelpers(b *testing.B) { helper(b) }
func BenchmarkSkipped(b *testing.B)        { b.Skip(); store(1) }
func BenchmarkOwnMetric(b *testing.B)      { b.ReportMetric(float64(store(1)), "bytes") }

func BenchmarkSortsAmongOtherWork(b *testing.B) {
	data, refilled := rand.Perm(100), rand.Perm(100)
	refill := func() { refilled[0] = 1000 }
	for b.Loop() {
		sort.Ints(data) // want "already sorted"
		store(1)
	}
	for b.Loop() {
		sort.Ints(refilled)
		refill()
	}
}

func BenchmarkSortsOffTheClock(b *testing.B) {
	samples := make([]int, b.N)
	for i := range b.N {
		samples[i] = store(i)
	}
	b.StopTimer()
	sort.Ints(samples)
}
