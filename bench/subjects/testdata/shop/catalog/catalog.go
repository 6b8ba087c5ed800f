// Package catalog is what the study's service and program both work on.
package catalog

import "fmt"

// An Item is for sale.
type Item struct {
	ID    int      `json:"id"`
	Name  string   `json:"name"`
	Cents int      `json:"cents"`
	Tags  []string `json:"tags"`
}

// Items makes the same items every time.
func Items(n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = Item{i, fmt.Sprint("item ", i*7919%n), 100 + i*37%900, []string{"tea", fmt.Sprint("shelf-", i%17)}}
	}
	return items
}

// Describe is run by neither the study's traffic nor its program's arguments.
func Describe(items []Item) string {
	return fmt.Sprint(len(items), " items")
}
