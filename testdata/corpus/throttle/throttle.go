package throttle

import (
	"sync"
	"time"
)

// Crawl keeps at most 32 fetches in flight.
func Crawl(pages int) {
	slots := make(chan struct{}, 32)
	var wg sync.WaitGroup
	for range pages {
		slots <- struct{}{}
		wg.Go(func() {
			time.Sleep(time.Millisecond)
			<-slots
		})
	}
	wg.Wait()
}
