package batches

import (
	"math"
	"runtime"
	"slices"
)

// Sum hands its workers large batches.
func Sum(values []float64) (total float64) {
	workers := runtime.GOMAXPROCS(0)
	batches, sums := make(chan []float64, workers), make(chan float64)
	for range workers {
		go func() {
			sum := 0.0
			for batch := range batches {
				for _, v := range batch {
					sum += math.Sqrt(v)
				}
			}
			sums <- sum
		}()
	}
	for batch := range slices.Chunk(values, 16<<10) {
		batches <- batch
	}
	close(batches)
	for range workers {
		total += <-sums
	}
	return total
}
