package hashall

import (
	"crypto/sha256"
	"sync"
)

// Sums hashes every block.
func Sums(blocks [][]byte) [][32]byte {
	sums := make([][32]byte, len(blocks))
	var wg sync.WaitGroup
	for i, block := range blocks {
		wg.Add(1)
		go func() {
			defer wg.Done()
			sums[i] = sha256.Sum256(block)
		}()
	}
	wg.Wait()
	return sums
}
