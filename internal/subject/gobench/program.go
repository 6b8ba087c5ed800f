package gobench

import (
	"bytes"
	"context"
	"crypto/sha256"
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

	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/agent"
)

// A Program is the compiled tests of one package in one tree, or a main package. It holds
// at most one binary at a time, which bounds disk use however many layouts are tried.
type Program struct {
	Package   *Package
	Toolchain Toolchain
	// Digest is equal for programs made of the same code and data, in whichever tree.
	Digest [sha256.Size]byte
	// Dropped are the test files that were left out because they do not compile,
	// and DropReason is what the compiler first said.
	Dropped    []string
	DropReason *BuildError

	builder *Builder
	hooks   agent.Level
	main    *mainBuild        // nil for a test binary
	opened  map[string]string // the text of files whose b.N loops were rewritten to take turns, by path
	pruned  map[string]string // the text of test files from which declarations were taken, by path
	unfit   []string          // the benchmarks among those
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
	for _, hooks := range []agent.Level{agent.Turns, agent.Sampling} {
		if p, err := b.compile(ctx, pkg, hooks); !errors.Is(err, agent.ErrUnknownGo) {
			return p, err
		}
	}
	return b.compile(ctx, pkg, agent.None)
}

// CompileProbed builds a package's tests with the agent that collects profiles.
func (b *Builder) CompileProbed(ctx context.Context, pkg *Package) (*Program, error) {
	return b.compile(ctx, pkg, agent.Profiling)
}

func (b *Builder) compile(ctx context.Context, pkg *Package, hooks agent.Level) (*Program, error) {
	toolchain, err := b.toolchain(ctx, pkg.from)
	if err != nil {
		return nil, b.buildError(ctx, err)
	}
	name := path.Base(pkg.ImportPath) + ".test" + exeSuffix()
	folder := filepath.Join(b.Tree.Workspace.Dir, "bin", fmt.Sprintf("%s-%d", b.Tree.Name, hooks))
	p := &Program{Package: pkg, Toolchain: toolchain, builder: b, hooks: hooks, binary: filepath.Join(folder, name)}
	p.opened, p.pruned = map[string]string{}, map[string]string{}
	p.openLoops()
	for {
		err := p.build(ctx)
		failure, failed := errors.AsType[*BuildError](err)
		if !failed {
			return p, err
		}
		if agent.Refused(failure.Output) {
			return nil, agent.ErrUnknownGo
		}
		supplied, err := b.Tree.Workspace.SupplyNamed(ctx, failure.Output)
		if err != nil {
			return nil, err
		}
		if !supplied && !p.pruneBlamed(failure) && !p.closeBlamedLoops(failure) && !p.dropBlamed(failure) {
			return nil, p.DropReason
		}
	}
}

func exeSuffix() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}

// openLoops rewrites the b.N loops of the package, and of its helpers in the tree.
func (p *Program) openLoops() {
	if p.hooks != agent.Turns {
		return
	}
	for _, input := range p.Package.Inputs {
		for _, rel := range input.GoFiles {
			path := p.Tree().Path(rel)
			src, _ := os.ReadFile(path) // the compiler will say what is wrong
			p.openLoopsIn(path, src)
		}
	}
}

func (p *Program) openLoopsIn(path string, src []byte) {
	delete(p.opened, path)
	if p.hooks != agent.Turns {
		return
	}
	if opened := syntax.OpenLoops(src); opened != nil {
		p.opened[path] = string(opened)
	}
}

// Has reports whether a benchmark function of the package was built in.
func (p *Program) Has(name string) bool {
	function, declared := p.Package.Function(name)
	return declared && !slices.Contains(p.Dropped, function.File) && !slices.Contains(p.unfit, name)
}

func (p *Program) build(ctx context.Context) error {
	cmd, err := p.goTest(ctx, 0, "-x", "-work")
	if err != nil {
		return err
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	err = cmd.Run(ctx)
	p.workDir, p.linker = parseBuildLog(log.String())
	if err != nil {
		// The log buries the compiler's words; a plain build has only those.
		p.Close()
		if err := p.rebuild(ctx, 0); err != nil {
			return err
		}
	}
	binary, err := os.ReadFile(p.binary)
	home := filepath.ToSlash(p.Tree().Home())
	p.Digest = sha256.Sum256(bytes.ReplaceAll(binary, []byte(home), nil))
	return err
}

func (p *Program) goTest(ctx context.Context, layout int64, extra ...string) (proc.Command, error) {
	// A real build ID would tell apart binaries whose sources differ only in
	// comments. Without any, a macOS binary gets no LC_UUID, and will not start.
	ldflags := strings.TrimSpace(p.builder.ldflags(p.Toolchain) + " -s -w -buildid=contend")
	if layout != 0 {
		ldflags += " " + layoutFlag(layout)
	}
	verb := []string{"test", "-c", "-vet=off"}
	if p.main != nil {
		verb, ldflags = []string{"build"}, ldflags+" "+agent.GuestLinkFlag
	}
	cmd, err := p.goCommand(ctx, verb...)
	cmd.Args = slices.Concat(cmd.Args, extra, []string{"-o", p.binary, "-ldflags=" + ldflags, p.Package.ImportPath})
	return cmd, err
}

func layoutFlag(layout int64) string { return fmt.Sprintf("-randlayout=%d", layout) }

func (p *Program) rebuild(ctx context.Context, layout int64) error {
	cmd, err := p.goTest(ctx, layout)
	if err != nil {
		return err
	}
	_, err = cmd.Output(ctx)
	return p.builder.buildError(ctx, err)
}

// replay runs the linker alone, in half the time that the go command takes.
func (p *Program) replay(ctx context.Context, linker string, flags []string, settings ...string) error {
	dir := p.Tree().Path(p.Package.from)
	last := len(p.linker) - 1
	args := slices.Concat(p.linker[1:last], flags, p.linker[last:])
	env := slices.Concat(p.builder.environ(dir), settings,
		[]string{"GOROOT=" + p.Toolchain.GOROOT, "TMPDIR=" + p.workDir, "GOGC=400", "GOMEMLIMIT=off"})
	if slices.Contains(p.builder.BuildFlags, "-trimpath") || strings.Contains(p.Toolchain.GOFLAGS, "-trimpath") {
		env = append(env, "GOROOT=")
	}
	_, err := proc.Command{Path: linker, Args: args, Dir: dir, Env: env}.Output(ctx)
	return err
}

// Unlink removes the binary. A Stage makes another.
func (p *Program) Unlink() { _ = os.Remove(p.binary) }

// Close removes the binary and the linker's inputs.
func (p *Program) Close() {
	p.Unlink()
	if workspace.IsWithin(p.Tree().Workspace.Dir, p.workDir) {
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
