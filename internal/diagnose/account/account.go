// Package account splits the latency of a service's requests into parts, each at the user's lines.
//
// It judges nothing: a request that waits for one slow call is shown as that. Package evidence
// explains how requests are read from a trace.
package account

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/run/result"
)

const (
	// A part names maxLines at most, each with minLineShare of the latency or more.
	maxLines     = 3
	minLineShare = 0.02
	maxHandlers  = 8
	// minForTail requests are needed for a few of them to be the slowest.
	minForTail = 20
	// minSamples of a CPU profile are needed to say where requests run.
	minSamples = 10
)

// Of returns nil if the evidence has no trace, or the trace no requests.
func Of(ev *evidence.Evidence) *result.Account {
	if ev.Trace == nil || ev.Trace.Requests == nil {
		return nil
	}
	requests, running := ev.Trace.Requests, runningShares(cmp.Or(ev.CPU, ev.Trace.Samples()))
	typical := requests.Typical()
	if typical.Time == 0 {
		return nil
	}
	a := &result.Account{Seconds: result.Tidy(ev.Trace.Wall.Seconds()), All: breakDown(typical, running)}
	if requests.Cut() {
		// The slowest are those that did not finish, and their handlers are not booked.
		a.Unfinished = requests.Unfinished.Count
		return a
	}
	if typical.Count >= minForTail {
		a.Slowest = new(breakDown(requests.Slowest, running))
	}
	if len(requests.Handlers) > 1 {
		for _, h := range requests.Handlers[:min(len(requests.Handlers), maxHandlers)] {
			b := byPart(h.Count, h.Parts)
			b.Handler = h.Func
			a.Handlers = append(a.Handlers, b)
		}
	}
	return a
}

// runningShares splits the CPU time of requests by line. A trace tells how long a goroutine ran, but seldom where.
func runningShares(cpu *evidence.Profile) map[evidence.Frame]float64 {
	shares := map[evidence.Frame]float64{}
	var count, total float64
	for _, s := range cpu.All() {
		// The account has system calls and assists as parts of their own.
		activity := s.Stack.Activity()
		if !s.Stack.InHandler() || activity == evidence.GC || activity == evidence.SystemCalls && s.Stack.HasOwn() {
			continue
		}
		count, total = count+s.Count, total+s.Value
		if at, ok := lineOf(s.Stack); ok {
			shares[at] += s.Value
		}
	}
	if count < minSamples {
		return nil
	}
	for at := range shares {
		shares[at] /= total
	}
	return shares
}

// lineOf finds the user's line in a stack. It reports false for one that lies wholly in the standard library.
func lineOf(stack evidence.Stack) (evidence.Frame, bool) {
	at, ok := stack.Calling().Site()
	return at, ok && at.Origin <= evidence.Dependency
}

func breakDown(t evidence.Tally, running map[evidence.Frame]float64) result.Breakdown {
	var times [evidence.PartCount]time.Duration
	shares := map[string]map[evidence.Frame]float64{}
	for _, c := range t.Costs {
		times[c.Part] += c.Time
		if shares[c.Part.String()] == nil {
			shares[c.Part.String()] = map[evidence.Frame]float64{}
		}
		lines, share := shares[c.Part.String()], float64(c.Time)/float64(max(t.Time, 1))
		if at, ok := lineOf(c.Stack); ok {
			lines[at] += share
		} else if c.Part == evidence.InRunning && len(c.Stack) == 0 {
			for at, part := range running {
				lines[at] += part * share
			}
		}
	}
	b := byPart(t.Count, times)
	for i, p := range b.Parts {
		b.Parts[i].Lines = leadingLines(shares[p.Name])
	}
	return b
}

func byPart(requests int, times [evidence.PartCount]time.Duration) result.Breakdown {
	var total time.Duration
	for _, spent := range times {
		total += spent
	}
	mean := func(d time.Duration) float64 { return math.Round(float64(d) / float64(max(requests, 1))) }
	b := result.Breakdown{Requests: requests}
	for part, spent := range times {
		if mean(spent) > 0 {
			b.LatencyNs += mean(spent)
			b.Parts = append(b.Parts, result.TimePart{
				Name: evidence.Part(part).String(), Ns: mean(spent), Share: rounded(float64(spent) / float64(total)),
			})
		}
	}
	slices.SortStableFunc(b.Parts, func(a, b result.TimePart) int { return cmp.Compare(b.Ns, a.Ns) })
	return b
}

func leadingLines(shares map[evidence.Frame]float64) (lines []result.Part) {
	for _, at := range slices.SortedFunc(maps.Keys(shares), func(a, b evidence.Frame) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a.Func, b.Func), a.Line-b.Line)
	}) {
		if shares[at] >= minLineShare && len(lines) < maxLines {
			lines = append(lines, result.Part{Name: at.Func, File: at.File, Line: at.Line, Share: rounded(shares[at])})
		}
	}
	return lines
}

func rounded(share float64) float64 { return math.Round(1000*share) / 1000 }
