package compare

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/testbin"
)

// graft builds NEW's test files against OLD's code, for benchmarks that OLD
// lacks. Test files that need the new code are dropped, as long as the rest
// compile. It returns nil if nothing does.
func (j *job) graft(ctx context.Context, p *packagePair) (*testbin.Program, error) {
	pkg := p.sides[sampler.New]
	if pkg.Dir == "" {
		return nil, nil
	}
	if _, err := os.Stat(j.builders[sampler.Old].Tree.Path(pkg.Dir)); err != nil {
		return nil, nil
	}
	if err := j.graftFiles(p); err != nil {
		return nil, err
	}
	for remaining := slices.Clone(pkg.TestFiles); len(remaining) > 0; {
		program, err := j.grafted.Compile(ctx, pkg)
		failure, ok := errors.AsType[*testbin.BuildError](err)
		if !ok {
			return program, err
		}
		before := len(remaining)
		remaining = slices.DeleteFunc(remaining, func(name string) bool {
			blamed := strings.Contains("/"+strings.NewReplacer("\n", "/", `\`, "/").Replace(failure.Output), "/"+name+":")
			return blamed && os.Remove(j.grafted.Tree.Path(path.Join(pkg.Dir, name))) == nil
		})
		if len(remaining) == before {
			break
		}
	}
	return nil, nil
}

func (j *job) graftFiles(p *packagePair) error {
	old, fresh := j.builders[sampler.Old], j.builders[sampler.New].Tree
	if j.grafted == nil {
		// The name is as long as "old" and "new": it is part of the binary's path.
		tree, err := old.Tree.Clone("mix")
		if err != nil {
			return err
		}
		j.grafted = &testbin.Builder{Tree: tree, Settings: old.Settings}
	}
	tree, dir := j.grafted.Tree, p.sides[sampler.New].Dir
	if was := p.sides[sampler.Old]; was != nil {
		for _, name := range was.TestFiles {
			if err := os.Remove(tree.Path(path.Join(dir, name))); err != nil {
				return err
			}
		}
	}
	// The new benchmarks read the new data.
	if err := os.RemoveAll(tree.Path(path.Join(dir, "testdata"))); err != nil {
		return err
	}
	for _, name := range append([]string{"testdata"}, p.sides[sampler.New].TestFiles...) {
		if err := tree.CopyMissing(fresh, path.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
