package requests

import (
	"bytes"
	"sync"
)

type request struct {
	header [2048]byte
	length int
}

var free = sync.Pool{New: func() any { return new(request) }}

func acquire() *request { return free.Get().(*request) }

func release(r *request) {
	if r.length == 0 {
		free.Put(r)
	}
}

func Serve(line string) int {
	r := acquire()
	defer release(r)
	r.length = copy(r.header[:], line)
	return bytes.Count(r.header[:r.length], []byte("/"))
}
