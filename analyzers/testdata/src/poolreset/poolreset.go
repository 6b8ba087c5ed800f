package poolreset

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"library"
	"sync"
)

var buffers, users, slices, hashes, tidy, held sync.Pool

func writes(name string) string {
	b := buffers.Get().(*bytes.Buffer) // want "b is reset neither"
	defer buffers.Put(b)
	fmt.Fprint(b, name)
	return b.String()
}

func take() *bytes.Buffer  { return buffers.Get().(*bytes.Buffer) }
func give(b *bytes.Buffer) { buffers.Put(b) }

func throughWrappers() string {
	b := take() // want "b is reset neither"
	defer give(b)
	b.WriteString("x")
	return b.String()
}

type user struct {
	Name  string
	Admin bool
	Tags  []string
	seen  map[string]int
}

func (u *user) Reset()         { *u = user{} }
func (u *user) tag(tag string) { u.Tags = append(u.Tags, tag) }
func (u *user) show()          {}

func setSometimes(name string, admin bool) {
	u := users.Get().(*user) // want "u.Admin is reset neither"
	u.Name = name
	if admin {
		u.Admin = true
	}
	u.show()
	users.Put(u)
}

func grownInAMethod() {
	u := users.Get().(*user) // want "u.Tags is reset neither"
	u.tag("x")
	users.Put(u)
}

func counts() {
	u := users.Get().(*user) // want "u.seen is reset neither"
	u.seen["x"]++
	users.Put(u)
}

func decodes(data []byte) {
	u := users.Get().(*user) // want "u is reset neither"
	defer users.Put(u)
	json.Unmarshal(data, u)
}

func appends(v int) {
	p := slices.Get().(*[]int) // want "is reset neither"
	s := *p
	s = append(s, v)
	*p = s
	slices.Put(p)
}

func digests(data []byte) []byte {
	h := hashes.Get().(hash.Hash) // want "h is reset neither"
	defer hashes.Put(h)
	h.Write(data)
	return h.Sum(make([]byte, 0, sha256.Size))
}

func resetAfterGet() {
	b := take()
	b.Reset()
	b.WriteString("x")
	give(b)
}

func giveTidy(b *bytes.Buffer) { empty(b); tidy.Put(b) }
func empty(b *bytes.Buffer)    { b.Truncate(0) }

func resetInAHelper() {
	b := tidy.Get().(*bytes.Buffer)
	defer giveTidy(b)
	b.WriteString("x")
}

func drained(w io.Writer) {
	b := take()
	b.WriteString("x")
	b.WriteTo(w)
	give(b)
}

func cutBack(v int) {
	p := slices.Get().(*[]int)
	*p = append((*p)[:0], v)
	slices.Put(p)
}

func scratch(r io.Reader) {
	p := slices.Get().(*[]byte)
	r.Read(*p)
	slices.Put(p)
}

func fullySet(admin bool) {
	u := users.Get().(*user)
	if u.seen == nil {
		u.seen = map[string]int{}
	}
	if admin {
		u.Admin = true
	} else {
		u.Admin = false
	}
	users.Put(u)
}

func start() *user {
	u := held.Get().(*user)
	u.tag("x")
	return u
}

func finish(u *user) { u.Reset(); held.Put(u) }

type server struct{ trusting bool }

func (s *server) sameForEveryUser() {
	u := users.Get().(*user)
	if s.trusting {
		u.Admin = true
	}
	users.Put(u)
}

var typed library.Pool[*bytes.Buffer]

func throughAGenericPool() {
	b := typed.Get() // want "b is reset neither"
	b.WriteString("x")
	typed.Put(b)
}

var lent, lentClean sync.Pool

func Acquire() *user  { return lent.Get().(*user) } // want "what Acquire hands out"
func Release(u *user) { lent.Put(u) }

func AcquireClean() *user  { return lentClean.Get().(*user) }
func ReleaseClean(u *user) { u.Reset(); lentClean.Put(u) }
