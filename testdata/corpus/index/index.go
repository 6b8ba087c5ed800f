package index

import (
	"fmt"
	"sync"
)

type Index struct {
	mu    sync.Mutex
	words map[string]*[]int
}

// Build is slow, contended and wasteful, and is run once.
func Build(n int) *Index {
	x := &Index{words: map[string]*[]int{}}
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.words[fmt.Sprint("word", i)] = new(make([]int, 100))
		})
	}
	wg.Wait()
	return x
}

func (x *Index) Has(word string) bool { return x.words[word] != nil }
