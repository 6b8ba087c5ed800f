package replicas

import "hash/crc32"

// First asks every replica, and returns the first answer.
func First(key string, replicas int) uint32 {
	answers := make(chan uint32)
	for range replicas {
		go func() { answers <- crc32.ChecksumIEEE([]byte(key)) }()
	}
	return <-answers
}
