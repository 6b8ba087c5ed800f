package mechanisms

import (
	"io"
	"log/slog"
	"testing"
)

func BenchmarkLogged(b *testing.B) {
	logger := slog.New(slog.NewTextHandler(io.Discard, nil))
	run(b, map[string]func(){"admit": func() { admit(logger, 7) }})
}
