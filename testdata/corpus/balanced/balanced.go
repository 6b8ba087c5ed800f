package balanced

import "crypto/sha256"

// Run has two stages of equal weight.
func Run(n int) {
	block := make([]byte, 64<<10)
	hashed := make(chan [32]byte, 32)
	go func() {
		defer close(hashed)
		for range n {
			hashed <- sha256.Sum256(block)
		}
	}()
	for range hashed {
		sha256.Sum256(block)
	}
}
