// want busy-wait Fetch (held out)

package await

import (
	"testing"
	"time"
)

func BenchmarkFetch(b *testing.B) {
	for b.Loop() {
		Fetch(time.Now().Add(time.Second))
	}
}
