// want cpu-hotspot Distinct (held out)

package dedupe

import (
	"strconv"
	"testing"
)

func BenchmarkDistinct(b *testing.B) {
	var names []string
	for i := range 1000 {
		names = append(names, "customer number "+strconv.Itoa(i))
	}
	seen := make([]int, 0, len(names))
	for b.Loop() {
		Distinct(names, seen)
	}
}
