package evidence

import (
	"slices"
	"sort"
	"time"
)

// A use is a part of a request's time, at a place. Either place may be nil.
type use struct {
	part           Part
	at, releasedAt *place
}

// A segment is a stretch of a goroutine's life.
type segment struct {
	use
	from, to time.Duration
	// count is that of the stretches which it stands for, and calls of the round trips among them.
	count, calls int32
}

// maxSegments of a timeline are kept in order.
const maxSegments = 256

// A timeline is what a goroutine did lately, without gaps.
type timeline struct {
	segments []segment
	folded   int // the number of leading segments that are sums
}

func (t *timeline) add(s segment) {
	if n := len(t.segments); n > 0 && s.part == InRunning && t.segments[n-1].use == s.use {
		t.segments[n-1].to = s.to
		return
	}
	if len(t.segments) >= t.folded+maxSegments {
		t.fold()
	}
	t.segments = append(t.segments, s)
}

// fold sums up the older segments by use. Their order is lost, but no time, so memory stays bounded.
func (t *timeline) fold() {
	older := len(t.segments) - maxSegments/2
	at, sums := t.segments[0].from, t.segments[:0]
	index := map[use]int{}
	for _, s := range t.segments[:older] {
		i, known := index[s.use]
		if !known {
			index[s.use], sums = len(sums), append(sums, s)
			continue
		}
		sums[i].to += s.to - s.from
		sums[i].count, sums[i].calls = sums[i].count+s.count, sums[i].calls+s.calls
	}
	for i, s := range sums {
		sums[i].from, sums[i].to = at, at+s.to-s.from
		at = sums[i].to
	}
	t.folded = len(sums)
	t.segments = slices.Delete(t.segments, t.folded, older)
}

// since returns the segments that end after a moment. The first may begin before it.
func (t *timeline) since(moment time.Duration) []segment {
	return t.segments[sort.Search(len(t.segments), func(i int) bool { return t.segments[i].to > moment }):]
}

func (t *timeline) reset() { t.segments, t.folded = t.segments[:0], 0 }
