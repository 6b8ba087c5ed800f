package workloads

import "testing"

func run(b *testing.B, kind string, repeats int) {
	if kind == "Parallel" {
		b.RunParallel(func(pb *testing.PB) {
			var flusher Flusher
			for kernel := Kernels[kind](); pb.Next(); flusher.Tick() {
				Operation(kernel, repeats)
			}
		})
		return
	}
	var flusher Flusher
	for kernel := Kernels[kind](); b.Loop(); flusher.Tick() {
		Operation(kernel, repeats)
	}
}
