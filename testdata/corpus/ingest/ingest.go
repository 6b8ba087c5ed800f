package ingest

import (
	"sync"
	"time"
)

type Row struct{ ID, Total int }

// Run parses, checks and stores n rows.
func Run(n int) {
	parsed, checked := make(chan Row, 8), make(chan Row, 8)
	var stages sync.WaitGroup
	stages.Go(func() { parse(n, parsed) })
	stages.Go(func() { check(parsed, checked) })
	stages.Go(func() { store(checked) })
	stages.Wait()
}

func parse(n int, out chan<- Row) {
	defer close(out)
	for id := range n {
		out <- Row{ID: id, Total: id * 3}
	}
}

func check(in <-chan Row, out chan<- Row) {
	defer close(out)
	for row := range in {
		if row.Total >= 0 {
			out <- row
		}
	}
}

func store(in <-chan Row) {
	for range in {
		time.Sleep(200 * time.Microsecond) // a round trip to the database
	}
}
