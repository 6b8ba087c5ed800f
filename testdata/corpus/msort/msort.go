package msort

import "sync"

// Sort starts a goroutine for every half, down to single elements.
func Sort(values, scratch []int) {
	if len(values) < 2 {
		return
	}
	mid := len(values) / 2
	var wg sync.WaitGroup
	wg.Go(func() { Sort(values[:mid], scratch[:mid]) })
	wg.Go(func() { Sort(values[mid:], scratch[mid:]) })
	wg.Wait()
	left, right := 0, mid
	for i := range scratch {
		if right == len(values) || left < mid && values[left] <= values[right] {
			scratch[i], left = values[left], left+1
		} else {
			scratch[i], right = values[right], right+1
		}
	}
	copy(values, scratch)
}
