package dedupe

import "slices"

func normalize(name string) int {
	n := 0
	for _, r := range name {
		n = n*31 + int(r|0x20)
	}
	return n
}

func Distinct(names []string, seen []int) []int {
	for _, name := range names {
		if key := normalize(name); !slices.Contains(seen, key) {
			seen = append(seen, key)
		}
	}
	return seen
}
