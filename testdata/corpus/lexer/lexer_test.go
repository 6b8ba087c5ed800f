// want goroutine-leak tokens (held out)

package lexer

import "testing"

func BenchmarkVerb(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Verb("select name from users where id = 7")
		}
	})
}
