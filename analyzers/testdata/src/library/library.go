// Package library is known to the fixtures by its facts.
package library

import "sync"

var pool sync.Pool

type Buffer struct{ Data []byte }

func Take() *Buffer      { return pool.Get().(*Buffer) }
func (b *Buffer) Free()  { pool.Put(b) }
func Mix(x uint) uint    { return x*31 ^ x>>3 }
func Primes(n int) []int { return make([]int, n) }
