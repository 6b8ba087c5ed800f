// Report decodes, sorts and counts items, in rounds of equal work.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"slices"

	"example.com/shop/catalog"
)

const rounds = 100

func tally(text []byte, tags map[string]int) {
	var items []catalog.Item
	if err := json.Unmarshal(text, &items); err != nil {
		log.Fatal(err)
	}
	slices.SortFunc(items, func(a, b catalog.Item) int { return cmp.Compare(a.Name, b.Name) })
	for _, item := range items {
		for _, tag := range item.Tags {
			tags[tag] += item.Cents
		}
	}
}

func main() {
	size := flag.Int("items", 400, "items in a round")
	about := flag.Bool("about", false, "describe the items")
	flag.Parse()
	items := catalog.Items(*size)
	if *about {
		fmt.Println(catalog.Describe(items))
	}
	text, _ := json.Marshal(items)
	tags := map[string]int{}
	for range rounds {
		tally(text, tags)
	}
	fmt.Println(len(tags), "tags")
}
