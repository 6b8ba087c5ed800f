package ring

import "sync/atomic"

// A Ring joins one writer to one reader.
type Ring struct {
	slots [64]int
	head  atomic.Uint64
	_     [56]byte
	tail  atomic.Uint64
}

func (r *Ring) TryPush(v int) bool {
	tail := r.tail.Load()
	if tail-r.head.Load() == uint64(len(r.slots)) {
		return false
	}
	r.slots[tail%64] = v
	r.tail.Store(tail + 1)
	return true
}

func (r *Ring) TryPop() (int, bool) {
	head := r.head.Load()
	if head == r.tail.Load() {
		return 0, false
	}
	v := r.slots[head%64]
	r.head.Store(head + 1)
	return v, true
}

// Drain adds up n values.
func Drain(r *Ring, n int) (sum int) {
	for n > 0 {
		v, ok := r.TryPop()
		if !ok {
			continue
		}
		sum += v
		n--
	}
	return sum
}
