// want nothing (held out)

package balanced

import "testing"

func BenchmarkRun(b *testing.B) { Run(b.N) }
