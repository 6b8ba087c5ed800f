// want cpu-hotspot stretch (held out)

package stretch

import "testing"

func BenchmarkLogin(b *testing.B) {
	form := make([]byte, 16<<10)
	for b.Loop() {
		Login(form)
	}
}
