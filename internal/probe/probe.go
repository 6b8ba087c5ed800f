// Package probe builds the agent into a test binary, through an overlay on the
// testing package. No file of the user's, or of Go's, is changed.
//
// Profiles that go test writes cover set-up and all trial runs. Only the testing
// package knows when the timer runs, so that is where the agent listens.
package probe

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/contend/contend/internal/probe/agent"
)

//go:embed agent/*.go
var agentFiles embed.FS

// Each patch adds to one line, so that line numbers stay as they are.
var patches = map[string]string{
	"func (b *B) runN(n int) {":  fmt.Sprintf("b.contendNote(%d, &n); defer b.contendNote(%d, &b.N)", agent.ContendRunStarts, agent.ContendRunEnds),
	"func (b *B) ResetTimer() {": fmt.Sprintf("defer b.contendNote(%d, &b.N)", agent.ContendTimerResets),
	"func (b *B) StartTimer() {": fmt.Sprintf("if !b.timerOn { defer b.contendNote(%d, &b.N) }", agent.ContendTimerStarts),
	"func (b *B) StopTimer() {":  fmt.Sprintf("if b.timerOn { b.contendNote(%d, &b.N) }", agent.ContendTimerStops),
}

// RunParallel sizes its grain from the previous run. With a fixed count that is
// a single operation, and the workers would then contend for their counter.
const (
	grainLine  = "\tif grain < 1 {"
	grainPatch = "\tif ContendGrain > 0 { grain = ContendGrain }; if grain < 1 {"
)

const hookSource = `
var ContendHook func(event int, name string, n int, goal *time.Duration)
var ContendGrain uint64

func (b *B) contendNote(event int, n *int) {
	if ContendHook != nil {
		ContendHook(event, b.name, *n, &b.benchTime.d)
	}
}
`

const startSource = `package testdeps

import "testing"

func init() { testing.ContendHook, testing.ContendGrain = ContendStart() }
`

// Overlay writes the files of the overlay into dir, and returns the one to
// give to the go command's -overlay flag.
func Overlay(dir, goroot string) (string, error) {
	testing := filepath.Join(goroot, "src", "testing")
	patched, err := patch(filepath.Join(testing, "benchmark.go"))
	if err != nil {
		return "", err
	}
	testdeps := filepath.Join(testing, "internal", "testdeps")
	files := map[string]string{filepath.Join(testing, "benchmark.go"): patched, filepath.Join(testdeps, "contend_start.go"): startSource}
	names, err := fs.Glob(agentFiles, "agent/*.go")
	for _, name := range names {
		source, readErr := agentFiles.ReadFile(name)
		err = errors.Join(err, readErr)
		files[filepath.Join(testdeps, "contend_"+path.Base(name))] = strings.Replace(string(source), "package agent\n", "package testdeps\n", 1)
	}

	overlay := struct{ Replace map[string]string }{map[string]string{}}
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	for target, source := range files {
		overlay.Replace[target] = filepath.Join(dir, filepath.Base(target))
		err = errors.Join(err, os.WriteFile(overlay.Replace[target], []byte(source), 0o666))
	}
	data, encodeErr := json.Marshal(overlay)
	file := filepath.Join(dir, "overlay.json")
	return file, errors.Join(err, encodeErr, os.WriteFile(file, data, 0o666))
}

func patch(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("reading Go's testing package: %w", err)
	}
	source := string(data)
	for line, addition := range patches {
		if strings.Count(source, line) != 1 {
			return "", errors.New("this Go's testing package is not as contend knows it; upgrade contend")
		}
		source = strings.Replace(source, line, line+" "+addition, 1)
	}
	return strings.Replace(source, grainLine, grainPatch, 1) + hookSource, nil
}
