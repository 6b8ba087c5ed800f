// want cpu-hotspot (*Table).find

package routes

import (
	"fmt"
	"testing"
)

func BenchmarkServe(b *testing.B) {
	var paths []string
	for i := range 100 {
		paths = append(paths, fmt.Sprintf("/api/%03d", i))
	}
	t, body := New(paths), make([]byte, 16<<10)
	for b.Loop() {
		t.Serve("/api/090", body)
	}
}
