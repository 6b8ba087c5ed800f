package wordcount

// Letters counts the letters of a text on several goroutines.
func Letters(text string, workers int) int {
	runes, counts := make(chan rune, 16), make(chan int)
	for range workers {
		go func() { counts <- countLetters(runes) }()
	}
	feed(text, runes)
	total := 0
	for range workers {
		total += <-counts
	}
	return total
}

func feed(text string, runes chan<- rune) {
	for _, r := range text {
		runes <- r
	}
	close(runes)
}

func countLetters(runes <-chan rune) (n int) {
	for r := range runes {
		if r != ' ' {
			n++
		}
	}
	return n
}
