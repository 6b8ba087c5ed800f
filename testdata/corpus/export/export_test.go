// want slow-consumer compress (held out)

package export

import "testing"

func BenchmarkExport(b *testing.B) { Export(b.N) }
