package sieve

import "context"

func naturals(ctx context.Context) <-chan int {
	out := make(chan int)
	go func() {
		defer close(out)
		for n := 0; ; n++ {
			select {
			case out <- n:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out
}

// SumOdd adds up the first n odd numbers.
func SumOdd(ctx context.Context, n int) (sum int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for v := range naturals(ctx) {
		if sum += v * (v % 2); v >= 2*n {
			break
		}
	}
	return sum
}
