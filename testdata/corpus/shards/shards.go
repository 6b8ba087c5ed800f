package shards

import (
	"crypto/sha256"
	"sync"
)

type Map struct {
	shards [256]struct {
		sync.Mutex
		sums map[int]byte
		_    [48]byte
	}
}

func (m *Map) Put(key int, value []byte) {
	sum := sha256.Sum256(value)
	s := &m.shards[key%len(m.shards)]
	s.Lock()
	defer s.Unlock()
	if s.sums == nil {
		s.sums = map[int]byte{}
	}
	s.sums[key] = sum[0]
}
