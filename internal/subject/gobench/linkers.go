package gobench

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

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
		built.err = p.buildLinker(ctx, built.path)
		if l.built == nil {
			l.built = map[string]linker{}
		}
		l.built[p.Toolchain.GOROOT] = built
	}
	return built.path, built.err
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
