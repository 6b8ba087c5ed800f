// Code generated for this test. DO NOT EDIT.

package spin

func generated(ch chan int) {
	for {
		select {
		case <-ch:
		default:
		}
	}
}
