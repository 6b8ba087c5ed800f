package resort

import "sort"

func Order(values []int) { sort.Ints(values) }
