package service

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// A server's port lies below those that systems hand out for port 0 and for outgoing
// connections. One of those could be given to another socket before the server binds it.
const firstServerPort, serverPorts = 15000, 15000

// freeAddresses returns addresses on loopback at which nothing listens.
func freeAddresses(n int) ([]string, error) {
	return freeAddressesAmong(n, func() int { return firstServerPort + rand.IntN(serverPorts) })
}

func freeAddressesAmong(n int, nextPort func() int) (addresses []string, err error) {
	const maxTries = 100
	for tries := 1; len(addresses) < n; tries++ {
		listener, err := listen(nextPort())
		if err == nil {
			defer func() { _ = listener.Close() }() // only at the end, so that they differ
			addresses = append(addresses, listener.Addr().String())
		} else if tries >= maxTries {
			return nil, err
		}
	}
	return addresses, nil
}

// listen leaves the choice to the system if port is 0.
func listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("finding a free port: %w", err)
	}
	return listener, nil
}
