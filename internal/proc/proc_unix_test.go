//go:build unix

package proc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/contend/contend/internal/proc"
)

func TestGrandchildrenEndWithTheChild(t *testing.T) {
	errStopped := errors.New("stopped")
	for script, want := range map[string]error{
		`exec 3>"$0"; sleep 600 &`:      nil,
		`exec 3>"$0"; sleep 600 & wait`: errStopped,
	} {
		fifo := filepath.Join(t.TempDir(), "held")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		done := make(chan error)
		go func() {
			done <- proc.Command{Path: "sh", Args: []string{"-c", script, fifo}, Stdout: io.Discard}.Run(ctx)
		}()
		held, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		if want != nil {
			cancel(want)
		}
		if got := <-done; !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
		// The pipe ends only when every process that holds it has.
		if _, err := io.ReadAll(held); err != nil {
			t.Error(err)
		}
		_ = held.Close()
		cancel(nil)
	}
}

func TestOutputCarriesStandardError(t *testing.T) {
	out, err := proc.Command{Path: "sh", Args: []string{"-c", "echo out; echo why >&2; exit 3"}}.Output(t.Context())
	if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Error() != "why" || exit.Err.ExitCode() != 3 || string(out) != "out\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
