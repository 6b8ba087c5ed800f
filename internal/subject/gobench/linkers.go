package gobench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/contend/contend/internal/source/layout"
)

// Linkers builds Go's own linker, from its source and with the patch of package
// layout, once for each toolchain. The zero value is ready for use.
type Linkers struct {
	mu    sync.Mutex
	built map[string]linker // by GOROOT

	templateBytes atomic.Int64 // that its stages keep on disk
}

type linker struct {
	path string
	err  error
}

// For returns the path of the linker for a program. A failure is not tried again.
func (l *Linkers) For(ctx context.Context, p *Program) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	built, known := l.built[p.Toolchain.GOROOT]
	if !known {
		built.path = filepath.Join(p.Tree().Workspace.Dir, "bin", fmt.Sprintf("link-%d%s", len(l.built), exeSuffix()))
		built.err = p.provideLinker(ctx, built.path)
		if l.built == nil {
			l.built = map[string]linker{}
		}
		l.built[p.Toolchain.GOROOT] = built
	}
	return built.path, built.err
}

// linkerBinaries has each linker that this process has built, by its GOROOT. A search
// makes many comparisons, and the go command takes half a second to find it in its cache.
var linkerBinaries sync.Map

func (p *Program) provideLinker(ctx context.Context, path string) error {
	if binary, ok := linkerBinaries.Load(p.Toolchain.GOROOT); ok {
		return writeExecutable(path, binary.([]byte))
	}
	if err := p.buildLinker(ctx, path); err != nil {
		return err
	}
	binary, err := os.ReadFile(path)
	if err == nil {
		linkerBinaries.Store(p.Toolchain.GOROOT, binary)
	}
	return err
}

func writeExecutable(path string, binary []byte) error {
	// A child that was forked now would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, binary, 0o777)
}

func (p *Program) buildLinker(ctx context.Context, path string) error {
	goroot, err := p.openGoroot()
	if err != nil {
		return err
	}
	files, err := layout.LinkerOverlay(goroot)
	if err != nil {
		return err
	}
	overlay, err := p.builder.overlayFlag(map[string]string{}, files)
	if err != nil {
		return err
	}
	cmd, err := p.builder.goCommand(p.Package.from, "run", overlay, "cmd/link")
	if err != nil {
		return err
	}
	useGoroot(&cmd, goroot)
	// The user's flags, such as -race or -mod, are for their own code. An empty GOFLAGS would count as unset.
	cmd.Dir = filepath.Join(goroot, "src", "cmd")
	cmd.Env = append(cmd.Env, "PWD="+cmd.Dir, "GOFLAGS=-buildvcs=false", "GOWORK=off", layout.CopyVariable+"="+path)
	if _, err := cmd.Output(ctx); err != nil {
		return fmt.Errorf("the linker could not be built: %w", err)
	}
	return nil
}
