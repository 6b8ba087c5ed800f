package testbin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/proc"
)

// A Program is the compiled tests of one package in one tree. It holds at most
// one binary at a time, which bounds disk use however many layouts are tried.
type Program struct {
	Package   *Package
	Toolchain Toolchain
	// Digest is equal for programs made of the same code and data.
	Digest string

	builder *Builder
	binary  string
	workDir string   // the go command's, which holds the linker's inputs
	linker  []string // its link command; nil if that could not be read
}

// A BuildError is the go command's account of why it could not build.
type BuildError struct{ Output string }

func (e *BuildError) Error() string { return e.Output }

func (b *Builder) buildError(ctx context.Context, err error) error {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && ctx.Err() == nil {
		return &BuildError{Output: clip(b.Tree.Workspace.AsUserSees(exit.Error()))}
	}
	return err
}

// Compile builds a package's tests, and links them in the natural layout.
func (b *Builder) Compile(ctx context.Context, pkg *Package) (*Program, error) {
	toolchain, err := b.toolchain(ctx, pkg.from)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	name := path.Base(pkg.ImportPath) + ".test"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	p := &Program{
		Package:   pkg,
		Toolchain: toolchain,
		builder:   b,
		binary:    filepath.Join(b.Tree.Workspace.Dir, "bin", b.Tree.Name+b.variant, name),
	}
	removeProbe, err := b.addProbe(pkg)
	if err != nil {
		return nil, err
	}
	defer removeProbe()
	cmd, err := p.goTest(0, "-x", "-work")
	if err != nil {
		return nil, err
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	err = cmd.Run(ctx)
	p.workDir, p.linker = parseBuildLog(log.String())
	if err != nil {
		// The log buries the compiler's words; a plain build has only those.
		p.Close()
		err = p.rebuild(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	p.Digest, err = checkout.Digest(p.binary)
	return p, err
}

func (p *Program) goTest(layout int64, extra ...string) (proc.Command, error) {
	b := p.builder
	// A build ID would tell apart binaries whose sources differ only in comments.
	ldflags := strings.TrimSpace(b.ldflags(p.Toolchain) + " -s -w -buildid=")
	if layout != 0 {
		ldflags += " " + layoutFlag(layout)
	}
	args := slices.Concat([]string{"test", "-c", "-vet=off", "-o", p.binary}, extra, b.BuildFlags,
		[]string{"-ldflags=" + ldflags, p.Package.ImportPath})
	return b.goCommand(p.Package.from, args...)
}

func layoutFlag(layout int64) string { return fmt.Sprintf("-randlayout=%d", layout) }

func (p *Program) rebuild(ctx context.Context, layout int64) error {
	removeProbe, err := p.builder.addProbe(p.Package)
	if err != nil {
		return err
	}
	defer removeProbe()
	cmd, err := p.goTest(layout)
	if err != nil {
		return err
	}
	_, err = cmd.Output(ctx)
	return p.builder.buildError(ctx, err)
}

// Link gives each program a binary whose functions are shuffled by layout.
func Link(ctx context.Context, programs []*Program, layout int64) error {
	var linking sync.WaitGroup
	for _, p := range programs {
		linking.Go(func() {
			if p.linker != nil && p.replay(ctx, layout) != nil {
				p.linker = nil
			}
		})
	}
	linking.Wait()
	// The go command needs its tree at the live path, so these take turns.
	for _, p := range programs {
		if p.linker == nil {
			if err := p.rebuild(ctx, layout); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay runs the linker alone, in half the time that the go command takes.
func (p *Program) replay(ctx context.Context, layout int64) error {
	p.Unlink()
	last := len(p.linker) - 1
	args := slices.Concat(p.linker[1:last], []string{"-o", p.binary, layoutFlag(layout), p.linker[last]})
	env := slices.Concat(os.Environ(), p.builder.Env,
		[]string{"GOROOT=" + p.Toolchain.GOROOT, "TMPDIR=" + p.workDir, "GOGC=400", "GOMEMLIMIT=off"})
	if slices.Contains(p.builder.BuildFlags, "-trimpath") || strings.Contains(p.Toolchain.GOFLAGS, "-trimpath") {
		env = append(env, "GOROOT=")
	}
	return proc.Command{Path: p.linker[0], Args: args, Dir: p.workDir, Env: env}.Run(ctx)
}

// Unlink removes the binary. Link makes another.
func (p *Program) Unlink() { _ = os.Remove(p.binary) }

// Close removes the binary and the linker's inputs.
func (p *Program) Close() {
	p.Unlink()
	if _, ours := checkout.Within(p.builder.Tree.Workspace.Dir, p.workDir); ours {
		_ = os.RemoveAll(p.workDir)
	}
	p.linker = nil
}

var (
	// logWord is a word as go build -x prints it: a setting, quoted, or plain.
	logWord    = regexp.MustCompile(`\w+='(?:[^']|'\\'')*'|"(?:[^"\\]|\\.)*"|\S+`)
	logSetting = regexp.MustCompile(`^\w+=`)
)

// parseBuildLog finds the work folder and the link command in the output of
// go test -c -x -work.
func parseBuildLog(log string) (workDir string, linker []string) {
	for line := range strings.Lines(log) {
		if dir, ok := strings.CutPrefix(line, "WORK="); ok && workDir == "" {
			workDir = strings.TrimSpace(dir)
		}
		if !strings.Contains(line, "importcfg.link") || !strings.Contains(line, " -o ") {
			continue
		}
		var words []string
		for _, word := range logWord.FindAllString(line, -1) {
			if len(words) == 0 && logSetting.MatchString(word) {
				continue
			}
			if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
				word = unquoted
			}
			words = append(words, strings.ReplaceAll(word, "$WORK", workDir))
		}
		if len(words) > 2 && strings.TrimSuffix(filepath.Base(words[0]), ".exe") == "link" {
			linker = words
		}
	}
	return workDir, linker
}
