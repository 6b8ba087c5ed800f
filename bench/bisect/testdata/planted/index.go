// Package planted is the code of the study's made-up history.
package planted

import "slices"

// An Index counts words by a hash of each.
type Index struct {
	counts map[uint32]int
	keys   []uint32
}

// Add hashes the words, counts them, and sorts the hashes.
func (x *Index) Add(words []string) {
	x.keys = x.keys[:0]
	for _, word := range words {
		key := hash(word)
		x.counts[key%1024]++
		x.keys = append(x.keys, key)
	}
	slices.Sort(x.keys)
}
