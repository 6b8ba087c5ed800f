package frames

import (
	"hash/crc32"
	"sync"
)

var scratch = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// Checksum copies a frame, unmasks it and sums it.
func Checksum(frame []byte) uint32 {
	buf := scratch.Get().(*[16 << 10]byte)
	n := copy(buf[:], frame)
	if n < 1024 {
		return crc32.ChecksumIEEE(buf[:n])
	}
	defer scratch.Put(buf)
	for i := range n {
		buf[i] ^= 0x5a
	}
	return crc32.ChecksumIEEE(buf[:n])
}
