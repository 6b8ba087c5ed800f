//go:build !unix

package traffic

import (
	"net"
	"time"
)

// lookAfter is long, since a look here is a short wait, which adds to the request's latency.
const lookAfter = time.Second

func peek(net.Conn) input { return something }
