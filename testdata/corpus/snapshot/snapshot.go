package snapshot

import "sync/atomic"

// Flags are read without a lock, from a map that is never changed in place.
type Flags struct {
	current atomic.Pointer[map[string]bool]
}

func (f *Flags) Set(flags map[string]bool) { f.current.Store(&flags) }
func (f *Flags) On(name string) bool       { return (*f.current.Load())[name] }
