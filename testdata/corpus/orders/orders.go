package orders

import "encoding/json"

type Order struct {
	ID    int
	Buyer string
	Items []struct {
		Name  string
		Price float64
	}
}

func Decode(data []byte) (o Order, err error) { return o, json.Unmarshal(data, &o) }
