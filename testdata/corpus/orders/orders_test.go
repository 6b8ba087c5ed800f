// want nothing

package orders

import "testing"

func BenchmarkDecode(b *testing.B) {
	data := []byte(`{"ID": 7, "Buyer": "a shop", "Items": [{"Name": "tea", "Price": 3.5}, {"Name": "rice", "Price": 1.25}]}`)
	for b.Loop() {
		if _, err := Decode(data); err != nil {
			b.Fatal(err)
		}
	}
}
