package tickets

// A Counter guards its number with a channel in place of a lock.
type Counter struct{ turn chan int }

func New() *Counter {
	c := &Counter{make(chan int, 1)}
	c.turn <- 0
	return c
}

func (c *Counter) Next() int {
	n := <-c.turn
	c.turn <- n + 1
	return n
}
