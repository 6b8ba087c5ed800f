package measure

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/contend/contend/internal/run/result"
)

// Result runs contend in a folder, and decodes what it prints. That something got slower is no error.
// Beside the error of a run that could not finish, there may still be a result.
func Result[T any](ctx context.Context, dir, contend string, args ...string) (res T, err error) {
	text, err := Output(ctx, dir, contend, append([]string{args[0], "--format=json"}, args[1:]...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == int(result.GateFailed) {
		err = nil
	}
	return res, errors.Join(err, json.Unmarshal(text, &res))
}

// Once returns the value that is saved at a path, or else works it out and saves it. That lets a long study resume.
func Once[T any](path string, work func() (T, error)) (T, error) {
	if saved, err := Load[T](path); !errors.Is(err, os.ErrNotExist) {
		return saved, err
	}
	value, err := work()
	if err != nil {
		return value, err
	}
	text, err := json.Marshal(value)
	return value, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, text, 0o666))
}

// Load reads what Once saved.
func Load[T any](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}
