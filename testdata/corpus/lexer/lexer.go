package lexer

import "strings"

func tokens(text string) <-chan string {
	out := make(chan string, 2)
	go func() {
		defer close(out)
		for word := range strings.FieldsSeq(text) {
			out <- word
		}
	}()
	return out
}

// Verb stops reading after the first token.
func Verb(query string) string { return <-tokens(query) }
