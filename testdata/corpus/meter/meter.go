package meter

import "sync/atomic"

type Meter struct{ requests, bytes atomic.Int64 }

func (m *Meter) Observe(size int) {
	m.requests.Add(1)
	m.bytes.Add(int64(size))
}
