package watcher

import (
	"crypto/sha256"
	"sync/atomic"
)

var reloads = make(chan struct{})

type Client struct{ version atomic.Int64 }

func Dial() *Client {
	c := new(Client)
	go c.followConfig()
	return c
}

func (c *Client) followConfig() {
	for range reloads {
		c.version.Add(1)
	}
}

func (c *Client) Call(body []byte) [32]byte { return sha256.Sum256(body) }
