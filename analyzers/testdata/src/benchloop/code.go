package benchloop

var sink int

func add(a, b int) int { return a + b }
func store(a int) int  { sink = a; return a }

//go:noinline
func kept(a int) int { return a }

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func quicksort(data []int) { sink = data[0] }
