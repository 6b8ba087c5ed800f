//go:build ignore

package guest

import (
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"
)

// The service may have a /debug/pprof of its own, but seldom with the profiles of waiting switched on.
func init() {
	address := Take(PprofVariable)
	if address == "" {
		return
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return // whoever asks for a profile will report it
	}
	runtime.MemProfileRate = 64 << 10
	runtime.SetMutexProfileFraction(5)
	runtime.SetBlockProfileRate(100000)
	pages := http.NewServeMux()
	pages.HandleFunc("/debug/pprof/", pprof.Index)
	pages.HandleFunc("/debug/pprof/profile", pprof.Profile)
	pages.HandleFunc("/debug/pprof/trace", pprof.Trace)
	go http.Serve(listener, pages)
}
