package flight_test

import (
	"context"
	"fmt"
	"time"

	"github.com/contend/contend/remedy/flight"
)

func ExampleGroup_DoContext() {
	var users flight.Group[int, string]
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	name, err, _ := users.DoContext(ctx, 7, func(ctx context.Context) (string, error) {
		// Use this ctx, not the caller's: it lives for as long as anyone waits.
		return "user 7", ctx.Err()
	})
	fmt.Println(name, err)
	// Output: user 7 <nil>
}

func ExampleGroup_DoChan() {
	var pages flight.Group[string, string]
	ready := make(chan struct{})
	render := func() (string, error) { <-ready; return "home", nil }

	first, second := pages.DoChan("/", render), pages.DoChan("/", render)
	close(ready)
	fmt.Println((<-first).Val, (<-second).Val, pages.Stats().MergeRate)
	// Output: home home 0.5
}
