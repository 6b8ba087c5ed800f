package codec

import "sync"

type Codec struct{ tables sync.Pool }

type table struct{ slots [4096]uint16 }

func (c *Codec) Encode(data []byte) int {
	t, _ := c.tables.Get().(*table)
	if t == nil {
		t = new(table)
	}
	defer c.tables.Put(t)
	matches := 0
	for i := 1; i < len(data); i++ {
		slot := &t.slots[(int(data[i-1])<<4^int(data[i]))%len(t.slots)]
		if *slot != 0 {
			matches++
		}
		*slot = uint16(i)
	}
	return matches
}

// Pack makes a codec, and so a pool, for each message.
func Pack(data []byte) int { return new(Codec).Encode(data) }
