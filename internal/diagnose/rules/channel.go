package rules

import (
	"fmt"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
)

// minChannelShare is where handing work over outweighs the work.
const minChannelShare = 0.5

// ChanContention is handing work over that costs more than the work.
const ChanContention Cause = "chan-contention"

var hotChannel = &Rule{
	Cause:   ChanContention,
	Title:   "channel contention",
	Find:    findHotChannel,
	Needs:   evidence.CPUProfile,
	Compare: ifGrown,
	Saves:   1,
	Mimics:  []Cause{SlowConsumer, CacheContention},
	OnCPU:   true,
}

func findHotChannel(c Case) []Finding {
	sites := BySite(doing(c.cpu(), evidence.Handing))
	if len(sites) == 0 {
		return nil
	}
	shares, _ := c.cpuShares()
	// Parking and waking happen on the scheduler's stack, where no frame says for what.
	blocks, part := c.channelBlocks()
	scheduling := min(shares[evidence.Scheduling]*part, 4*shares[evidence.Handing])
	share := shares[evidence.Handing] + scheduling

	// Both ends pay. The one in the code under test is the one to change.
	site := sites[0]
	if at := slices.IndexFunc(sites, func(s Site) bool { return !inBenchmark(s) }); at > 0 &&
		sites[at].Value > site.Value/10 {
		site = sites[at]
	}
	f := Finding{
		At: site.Frame, Share: share,
		Figures: Figures{
			"channel_share": shares[evidence.Handing], "scheduling_share": scheduling,
			"work_share": shares[evidence.Working],
		},
		Evidence: fmt.Sprintf("Channel operations%s take %s of the CPU time and the scheduling that they cause %s, "+
			"against %s for the work itself.",
			site.through(), percent(shares[evidence.Handing]), percent(scheduling), percent(shares[evidence.Working])),
		Remedy: "Send batches in place of single items, give each worker its own range of the input, " +
			"or call the function directly. If single items must be queued, see " + remedies + "ring.",
	}
	if at := slices.IndexFunc(sites, func(s Site) bool { return s.Func != site.Func }); at >= 0 &&
		sites[at].Value > sum(sites)/10 {
		f.Evidence += " More of it is in " + place(sites[at].Frame) + "."
	}
	// One goroutine that fills and drains a buffer contends with nobody.
	alone := c.Serial() && blocks < 100*c.Trace.Wall.Seconds()
	f.slight = share < minChannelShare || alone
	return []Finding{f}
}

// inBenchmark reports whether a site is the function that the testing package called.
func inBenchmark(s Site) bool {
	at := slices.Index(s.Heaviest, s.Frame)
	return at+1 < len(s.Heaviest) && s.Heaviest[at+1].Origin == evidence.Harness
}

// channelBlocks counts the waits on channels, and their part of all that keeps the scheduler busy.
func (c Case) channelBlocks() (count, part float64) {
	if c.Trace == nil {
		return 0, 1
	}
	all := 1.0
	for _, g := range c.Trace.Groups {
		all += float64(g.Created)
	}
	for _, a := range c.Trace.Actors {
		for _, w := range a.Waits {
			if w.State.OnChannel() {
				count += float64(w.Count)
			}
			if w.State != evidence.Syscall {
				all += float64(w.Count)
			}
		}
	}
	return count, count / all
}

// Serial reports whether the trace shows a single goroutine at work.
func (c Case) Serial() bool { return c.Trace != nil && c.activeGoroutines() < 2 }

// activeGoroutines counts the actors that did a noticeable part of the running, or of the sleeping.
func (c Case) activeGoroutines() (count int) {
	for _, a := range c.Trace.Actors {
		if a.Running+a.Waiting(func(w evidence.Wait) bool { return outside(w) && w.Count > 1 }) > c.Trace.Wall/100 {
			count++
		}
	}
	return count
}
