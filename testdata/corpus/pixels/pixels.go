package pixels

func escapeTime(x, y float64) (n int) {
	for a, b := 0.0, 0.0; n < 800 && a*a+b*b < 4; n++ {
		a, b = a*a-b*b+x, 2*a*b+y
	}
	return n
}

// Draw gives each pixel a goroutine.
func Draw(side int) (total int) {
	results := make(chan int, side*side)
	for i := range side * side {
		go func() { results <- escapeTime(float64(i%side)/float64(side)-0.8, float64(i/side)/float64(side)-0.5) }()
	}
	for range side * side {
		total += <-results
	}
	return total
}
