package batch_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/contend/contend/remedy/batch"
)

func ExampleBatcher() {
	ctx := context.Background()
	rows, err := batch.New(batch.Options{MaxSize: 2, MaxAge: time.Minute}, func(_ context.Context, rows []string) error {
		fmt.Println("insert", rows)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range []string{"a", "b", "c"} {
		if err := rows.Add(ctx, row); err != nil {
			log.Fatal(err)
		}
	}
	if err := rows.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// insert [a b]
	// insert [c]
}

func ExampleLoader() {
	prices, err := batch.NewLoader(batch.Options{MaxSize: 2, MaxAge: time.Minute}, func(_ context.Context, ids []int) (map[int]int, error) {
		fmt.Println("one query for", len(ids))
		return map[int]int{1: 250, 2: 990}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	var wg sync.WaitGroup
	for _, id := range []int{1, 2} {
		wg.Go(func() { fmt.Println(prices.Load(context.Background(), id)) })
	}
	wg.Wait()
	// Unordered output:
	// one query for 2
	// 250 <nil>
	// 990 <nil>
}
