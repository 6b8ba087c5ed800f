package padded

import "sync/atomic"

type Counter struct {
	n atomic.Int64
	_ [120]byte
}

func (c *Counter) Inc() { c.n.Add(1) }
