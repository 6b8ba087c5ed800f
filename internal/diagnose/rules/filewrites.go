package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
)

const (
	// minFileShare is the part of the latency that writes must take, with the queues behind them. An fsync
	// needs less, since it has no innocent reason to be slow.
	minFileShare, minSyncShare = 0.2, 0.1
	// A write to the page cache takes far less than minSlowWrite, unless its thread loses the CPU.
	minSlowWrite = 150 * time.Microsecond
	// minHeldInIO is the part of a holder's time from which its I/O is what the waiters wait for.
	minHeldInIO = 0.5
	// minBatch requests that wait for each write are a group commit, which is the remedy.
	minBatch = 1.8
)

// fileCall names the system call in a stack, in lower case.
func fileCall(stack evidence.Stack) (names string) {
	for _, f := range stack {
		if evidence.HasPrefix(f.Func, "syscall.", "golang.org/x/sys/", "internal/poll.") {
			names += strings.ToLower(f.Short()) + " "
		}
	}
	return names
}

func syncs(stack evidence.Stack) bool {
	return strings.Contains(fileCall(stack), "sync") || stack.Has("os.(*File).Sync")
}

// writesFile leaves out reads: serving a file is what some handlers are for.
func writesFile(cost evidence.Cost) bool {
	return cost.Part == evidence.InFiles && (syncs(cost.Stack) || strings.Contains(fileCall(cost.Stack), "write") ||
		cost.Stack.Has("os.WriteFile", "os.Create", "os.Rename"))
}

// findFileWrites finds the writes that a service's requests wait for.
func findFileWrites(c Case) (found []Finding) {
	requests := c.requests()
	writes := filter(requests.Costs, writesFile)
	for _, site := range callSites(writes) {
		here := func(cost evidence.Cost) bool {
			at, _ := cost.Stack.Calling().Site()
			return writesFile(cost) && at.Func == site.Func
		}
		behind := func(wait evidence.Cost) bool {
			return len(wait.ReleasedAt) > 0 && c.holding([]evidence.Cost{wait}).Share(here) > minHeldInIO
		}
		own, queued := requests.Sum(here), requests.Sum(behind)
		f := c.requestFinding(site.Frame, own+queued)
		what, least, calls := "writing to a file", minFileShare, site.Count/float64(requests.Count)
		f.Remedy = "Take the write off the request's path: write through a bufio.Writer that a goroutine flushes, " +
			"or hand the data to a goroutine, as " + remedies + "batch does."
		if syncs(site.Heaviest) {
			what, least = "fsync", minSyncShare
			f.Remedy = "Let one fsync cover many requests: gather their writes with " + remedies +
				"batch, and sync once for each batch. If the data need not outlast a crash, sync on a timer."
		}
		f.Figures["calls_per_request"], f.Figures["call_ns"] = calls, site.Value/max(site.Count, 1)
		f.Evidence = fmt.Sprintf("A request waits %s for %s%s: %s of %s each",
			ofLatency(f), what, site.through(), counted(calls, "system call"), span(f.Figures["call_ns"]))
		if queued > own/10 {
			f.Figures["queued_ns"] = float64(queued) / float64(requests.Count)
			f.Evidence += fmt.Sprintf(", and %s in the queue behind those of other requests", span(f.Figures["queued_ns"]))
		}
		f.Evidence += "."
		// A line of an access log is no fault, though a queue forms behind it whenever its thread loses the CPU.
		quick := !syncs(site.Heaviest) && calls < minSerialCalls && f.Figures["call_ns"] < float64(minSlowWrite)
		f.weighUp(f.matters(least), quick || c.isBatched(site, writes))
		found = append(found, f)
	}
	return found
}

// isBatched reports whether several requests wait for each of a site's system calls.
func (c Case) isBatched(site Site, writes []evidence.Cost) bool {
	var waited, made time.Duration
	for _, cost := range writes {
		if slices.Equal(cost.Stack, site.Heaviest) {
			waited += cost.Time
		}
	}
	for _, a := range c.Trace.Actors {
		made += a.Waiting(func(w evidence.Wait) bool { return slices.Equal(w.Stack, site.Heaviest) })
	}
	return made > 0 && float64(waited) > minBatch*float64(made)
}
