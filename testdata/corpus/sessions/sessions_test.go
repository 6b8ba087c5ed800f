// want lock-contention (*Table).Touch

package sessions

import (
	"strconv"
	"testing"
)

func BenchmarkTouch(b *testing.B) {
	t, ids := New(), make([]string, 1024)
	for i := range ids {
		ids[i] = "session-" + strconv.Itoa(i)
	}
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			t.Touch(ids[i%len(ids)])
		}
	})
}
