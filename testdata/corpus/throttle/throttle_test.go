// want nothing (held out)

package throttle

import "testing"

func BenchmarkCrawl(b *testing.B) {
	for b.Loop() {
		Crawl(2000)
	}
}
