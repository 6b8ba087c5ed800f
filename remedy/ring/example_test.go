package ring_test

import (
	"context"
	"fmt"

	"github.com/contend/contend/remedy/ring"
)

func Example() {
	ctx := context.Background()
	queue := ring.New[int](16)
	go func() {
		defer queue.Close()
		for i := 1; i <= 100; i++ {
			if queue.Push(ctx, i) != nil {
				return
			}
		}
	}()

	sum, buffer := 0, make([]int, 8)
	for {
		n, err := queue.PopBatch(ctx, buffer)
		if err != nil {
			fmt.Println(sum, err)
			return
		}
		for _, v := range buffer[:n] {
			sum += v
		}
	}
	// Output: 5050 ring: closed
}
