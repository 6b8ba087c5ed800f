// Package library is known to the fixtures by its facts.
package library

import "sync"

var pool sync.Pool

type Buffer struct{ Data []byte }

func Take() *Buffer      { return pool.Get().(*Buffer) }
func (b *Buffer) Free()  { pool.Put(b) }
func Mix(x uint) uint    { return x*31 ^ x>>3 }
func Primes(n int) []int { return make([]int, n) }

type Pool[T any] struct{ pool sync.Pool }

func (p *Pool[T]) Get() T  { return p.pool.Get().(T) }
func (p *Pool[T]) Put(v T) { p.pool.Put(v) }
