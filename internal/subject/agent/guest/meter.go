//go:build ignore

package guest

import (
	"fmt"
	"net"
	"os"
	"runtime"
)

func init() {
	address := Take(MeterVariable)
	if address == "" {
		return
	}
	if conn, err := net.Dial("tcp", address); err == nil {
		go answer(conn)
	}
}

// answer ends the service when contend has gone, however it went.
func answer(conn net.Conn) {
	request := make([]byte, 1)
	var memory runtime.MemStats
	for {
		if _, err := conn.Read(request); err != nil {
			os.Exit(1)
		}
		runtime.ReadMemStats(&memory)
		fmt.Fprintln(conn, int64(ContendCPUTime()), memory.TotalAlloc, memory.Mallocs)
	}
}
