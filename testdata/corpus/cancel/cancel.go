package cancel

import (
	"context"
	"hash/crc32"
	"runtime"
)

// Scan sums blocks until it is told to stop, and lets others run between them.
func Scan(ctx context.Context, blocks [][]byte) (sum uint32) {
	for len(blocks) > 0 {
		select {
		case <-ctx.Done():
			return sum
		default:
		}
		sum += crc32.ChecksumIEEE(blocks[0])
		if blocks = blocks[1:]; len(blocks)%64 == 0 {
			runtime.Gosched()
		}
	}
	return sum
}
