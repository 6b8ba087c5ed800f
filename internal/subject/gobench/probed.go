package gobench

import (
	"context"

	"github.com/contend/contend/internal/source/syntax"
	"github.com/contend/contend/internal/source/workspace"
)

// Probed builds the same tests with the agent.
func (p *Program) Probed(ctx context.Context) (*Program, error) {
	return p.builder.CompileProbed(ctx, p.Package)
}

// Compiler builds packages of the program's tree as the program was built, so that Go's cache has their imports.
func (p *Program) Compiler(ctx context.Context) syntax.Compiler {
	list, err := p.goCommand(ctx, "list")
	if err != nil {
		return nil // a finding stands without types and diagnostics
	}
	return syntax.GoList(ctx, list)
}

// Tree is the copy that the program was built from.
func (p *Program) Tree() *workspace.Tree { return p.builder.Tree }

// Setting returns a variable of the environment that the program runs in.
func (p *Program) Setting(name string) string {
	return lookUp(p.builder.environ(p.Package.runDir), name)
}

// Pin lists the CPUs that the program is bound to; none if it is not.
func (p *Program) Pin() []int { return p.builder.Pin }

// Home is the package's folder in the copy.
func (p *Package) Home() string { return p.runDir }
