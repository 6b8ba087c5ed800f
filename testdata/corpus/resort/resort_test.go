// want nothing

package resort

import (
	"fmt"
	"math/rand"
	"strconv"
	"strings"
	"testing"
)

func BenchmarkOrder(b *testing.B) {
	for range b.N {
		b.StopTimer()
		var values []int
		for _, word := range strings.Fields(fmt.Sprint(rand.Perm(2000))) {
			n, _ := strconv.Atoi(strings.Trim(word, "[]"))
			values = append(values, n)
		}
		b.StartTimer()
		Order(values)
	}
}
