package suite

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/contend/contend/internal/checkout"
	"github.com/contend/contend/internal/gitrepo"
	"github.com/contend/contend/internal/testbin"
)

// copyTree copies the repository, or outside one the module. Outside both there
// is nothing to copy, and the standard library can still be measured.
func (s *Suite) copyTree(ctx context.Context, scratch string) (err error) {
	if s.opts.Dir, err = filepath.EvalSymlinks(s.opts.Dir); err != nil {
		return err
	}
	toolchain, err := testbin.Inspect(ctx, s.opts.Dir)
	if err != nil {
		return err
	}
	root, repo, files := s.opts.Dir, (*gitrepo.Repo)(nil), []string(nil)
	goroot, _ := filepath.EvalSymlinks(toolchain.GOROOT)
	if rel, standard := checkout.Within(filepath.Join(goroot, "src"), s.opts.Dir); standard {
		s.opts.Patterns = asImportPaths(s.opts.Patterns, rel)
	} else if repo, err = gitrepo.Open(ctx, s.opts.Dir); err == nil {
		root = repo.Root
		tracked, trackedErr := repo.Tracked(ctx)
		untracked, untrackedErr := repo.Untracked(ctx)
		if files, err = slices.Concat(tracked, untracked), errors.Join(trackedErr, untrackedErr); err != nil {
			return err
		}
	} else if filepath.Base(toolchain.GOMOD) == "go.mod" {
		root, files = filepath.Dir(toolchain.GOMOD), []string{"."}
	}

	workspace, err := checkout.Open(scratch, root)
	if err != nil {
		return fmt.Errorf("%w; set CONTEND_CACHE to a folder that contend may use", err)
	}
	tree, err := workspace.NewTree("new")
	s.builder, s.Shared = &testbin.Builder{Tree: tree, Settings: s.opts.Settings}, workspace.Shared
	if err != nil {
		return err
	}
	if repo != nil {
		entries, err := repo.Ignored(ctx)
		if err != nil {
			return err
		}
		ignored, _ := workspace.PickIgnored(entries)
		files = append(files, ignored...)
	}
	if err := tree.CopyIn(ctx, files); err != nil {
		return err
	}
	return workspace.Settle([]*checkout.Tree{tree}, toolchain.GOWORK)
}

func asImportPaths(patterns []string, here string) (paths []string) {
	for _, pattern := range patterns {
		if pattern != "" && pattern[0] == '.' {
			pattern = path.Join(here, filepath.ToSlash(pattern))
		}
		paths = append(paths, pattern)
	}
	return paths
}
