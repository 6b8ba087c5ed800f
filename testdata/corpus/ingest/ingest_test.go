// want slow-consumer store

package ingest

import "testing"

func BenchmarkRun(b *testing.B) { Run(b.N) }
