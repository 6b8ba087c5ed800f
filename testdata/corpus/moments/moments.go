package moments

import "sync"

type partial struct{ sum, squares float64 }

//go:noinline
func (p *partial) add(v float64) {
	p.sum += v
	p.squares += v * v
}

// Moments gives each worker an element of one small slice.
func Moments(values []float64, workers int) []partial {
	parts := make([]partial, workers)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for _, v := range values[w*len(values)/workers : (w+1)*len(values)/workers] {
				parts[w].add(v)
			}
		})
	}
	wg.Wait()
	return parts
}
