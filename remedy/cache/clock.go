package cache

import (
	"sync/atomic"
	"time"
)

// horizonLead is how rarely the horizon's cache line is written.
const horizonLead = time.Millisecond

// A clock is otter's source of time. Its horizon is never behind a reading that
// it has given, so after a look-up it stands in for a second, costly reading.
type clock struct {
	start   time.Time
	horizon atomic.Int64
}

func (c *clock) NowNano() int64 {
	now := int64(time.Since(c.start))
	for {
		if old := c.horizon.Load(); old >= now || c.horizon.CompareAndSwap(old, now+int64(horizonLead)) {
			return now
		}
	}
}

func (*clock) Tick(every time.Duration) <-chan time.Time { return time.Tick(every) }
