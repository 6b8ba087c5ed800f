// Tracespeed times contend explain against go tool trace on large traces.
//
//	go run ./tracespeed
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/trace"
	"sync"
	"time"

	"github.com/contend/contend/bench/internal/measure"
)

// peerUpTo spares go tool trace the size that it has no memory for.
const peerUpTo = 50

func main() {
	rounds := flag.Int("rounds", 3, "runs of each tool on the smaller trace")
	measure.Main(func(ctx context.Context, dir, contend string) error { return run(ctx, dir, contend, max(*rounds, 1)) })
}

func run(ctx context.Context, dir, contend string, rounds int) error {
	peer, err := measure.Build(ctx, dir, "cmd/trace")
	if err != nil {
		return err
	}
	fmt.Println("| Trace | contend explain | go tool trace -pprof=sync | Time ratio | Memory ratio |\n|--:|--:|--:|--:|--:|")
	file := filepath.Join(dir, "trace.out")
	for _, megabytes := range []int64{50, 500} {
		if err := record(ctx, file, megabytes*1e6); err != nil {
			return err
		}
		commands, times := [][]string{{contend, "explain", file}, {peer, "-pprof=sync", file}}, rounds
		if megabytes > peerUpTo {
			commands, times = commands[:1], 1
		}
		costs, err := measure.Alternate(ctx, times, commands...)
		if err != nil {
			return err
		}
		against := " | | "
		if len(costs) > 1 {
			against = fmt.Sprintf("%v | %.2f | %.3f", costs[1], costs[0].Wall.Seconds()/costs[1].Wall.Seconds(), costs[0].Megabytes/costs[1].Megabytes)
		}
		fmt.Printf("| %d MB | %v | %s |\n", megabytes, costs[0], against)
	}
	return nil
}

// record traces short-lived pipelines until the file has the size.
func record(ctx context.Context, path string, size int64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := trace.Start(file); err != nil {
		return errors.Join(err, file.Close())
	}
	for deadline := time.Now().Add(10 * time.Minute); ctx.Err() == nil && time.Now().Before(deadline); {
		pipeline()
		if info, err := file.Stat(); err != nil || info.Size() >= size {
			break
		}
	}
	trace.Stop()
	return errors.Join(ctx.Err(), file.Close())
}

func pipeline() {
	const workers, items = 8, 2000
	var wg sync.WaitGroup
	var mu sync.Mutex
	jobs, total := make(chan int), 0
	for range workers {
		wg.Go(func() {
			for job := range jobs {
				mu.Lock()
				total += job
				mu.Unlock()
			}
		})
	}
	for job := range items {
		jobs <- job
	}
	close(jobs)
	wg.Wait()
}
