package collect

import (
	"context"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/subject/agent/profiler"
)

const (
	// After the load, goroutines are counted every drainStep until they stop getting fewer, for maxDrain at most.
	drainStep, maxDrain = 300 * time.Millisecond, 5 * time.Second
	// idleTrace shows what the service does once it has nothing to do.
	idleTrace = 500 * time.Millisecond
)

// afterLoad waits for the load to end, and looks at what it leaves behind: a queue is gone by then, and a leak
// is not. It returns nil if the service no longer answers. Nothing of it is saved.
func (s Service) afterLoad(ctx context.Context) *evidence.Drained {
	select {
	case <-s.LoadEnded:
	case <-ctx.Done():
		return nil
	}
	s.Dir = ""
	v := s.newReader()
	defer v.client.CloseIdleConnections()
	start := time.Now()
	drained := &evidence.Drained{}
	for len(drained.Snapshots) < 2 || drained.Falling() && time.Since(start) < maxDrain {
		if !sleepUntil(ctx, time.Now().Add(drainStep)) || v.snapshot(ctx, time.Since(start)) != nil ||
			len(v.Snapshots) == len(drained.Snapshots) {
			return nil
		}
		drained.Snapshots = v.Snapshots
	}
	v.optional(ctx, tracePage(idleTrace), profiler.ContendTraceFile, idleTrace)
	_ = v.snapshot(ctx, time.Since(start)) // the earlier ones will do
	drained.Snapshots, drained.Trace = v.Snapshots, v.Trace
	if v.heap(ctx); len(v.Heaps) > 0 {
		drained.Heap = &v.Heaps[0]
	}
	return drained
}

func sleepUntil(ctx context.Context, moment time.Time) bool {
	select {
	case <-time.After(time.Until(moment)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
