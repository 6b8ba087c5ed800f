package spin

func inATest(stop chan int) {
	go func() {
		for {
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	for {
		select { // want "spins"
		case <-stop:
			return
		default:
		}
	}
}
