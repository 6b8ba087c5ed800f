package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/source/git"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
)

// The values of --bench-from that are not revisions.
const (
	fromOld  = "old"
	fromNew  = "new"
	fromEach = "each"
)

const sharedWarning = "another contend run is under way; each is noise to the other"

// sides are the two things compared, as the arguments name them.
type sides struct {
	dir       string // where the user stands, links resolved
	origin    workspace.Origin
	toolchain gobench.Toolchain
	revisions [2]git.Revision
	patterns  []string
	// namesPackages says that the patterns are the user's, not the default.
	namesPackages bool
	// doubtful is a first argument that git did not know. It must then be a package.
	doubtful string

	workspace *workspace.Workspace
	builders  [2]*gobench.Builder
	warnings  []string
}

// resolveSides finds the user's tree, and what the arguments ask of it.
func resolveSides(ctx context.Context, opts Options) (*sides, error) {
	dir, err := filepath.EvalSymlinks(opts.Dir)
	if err != nil {
		return nil, err
	}
	s := &sides{dir: dir, revisions: [2]git.Revision{git.WorkingTree, git.WorkingTree}, patterns: opts.Args}
	if s.toolchain, err = gobench.Inspect(ctx, dir); err != nil {
		return nil, err
	}
	s.origin = workspace.Origin{GoWork: s.toolchain.GOWORK, Outputs: outputFolders(opts)}
	switch s.origin.Repo, err = git.Open(ctx, dir); {
	case err == nil:
		s.origin.Root = s.origin.Repo.Root
		err = s.readRevisions(ctx, opts)
	case !errors.Is(err, git.ErrNoRepository):
	case opts.oneTree() && filepath.Base(s.toolchain.GOMOD) == "go.mod":
		s.origin.Root, err = filepath.Dir(s.toolchain.GOMOD), nil
	default:
		err = fmt.Errorf("%w; run contend inside one, or start one with 'git init' and commit the old code", err)
	}
	if s.namesPackages = len(s.patterns) > 0; !s.namesPackages {
		s.patterns = []string{"."}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // git's silence is no unknown revision
	}
	return s, err
}

func outputFolders(opts Options) []string {
	folders := []string{opts.Store.Dir}
	out, err := filepath.Abs(opts.Out)
	switch {
	case err != nil || opts.Out == "":
		return folders
	case opts.Shard != nil:
		return append(folders, out, filepath.Dir(out)) // where the other shards write
	}
	return append(folders, out)
}

func (s *sides) readRevisions(ctx context.Context, opts Options) (err error) {
	repo := s.origin.Repo
	if len(opts.Args) > 0 && !gobench.IsPath(opts.Args[0]) {
		if repo.IsRange(ctx, opts.Args[0]) {
			s.patterns = opts.Args[1:]
			s.revisions, err = repo.ParseRange(ctx, opts.Args[0])
			return err
		}
		s.doubtful = opts.Args[0]
	}
	if opts.oneTree() {
		return nil
	}
	hasChanges, err := s.origin.HasChanges(ctx)
	if err != nil {
		return err
	}
	s.revisions[sampler.Old], err = repo.DefaultOld(ctx, hasChanges)
	if err != nil && s.doubtful != "" && !strings.Contains(s.doubtful, ".") {
		return repo.Unknown(ctx, s.doubtful)
	}
	return err
}

// checkOut makes a disposable copy of each side. Call close even if it fails.
func (s *sides) checkOut(ctx context.Context, opts Options) (err error) {
	commits := []string{s.revisions[sampler.Old].Commit, s.revisions[sampler.New].Commit}
	testsFrom := -1 // the tree whose test files both sides get
	switch opts.BenchFrom {
	case "", fromEach:
	case fromOld:
		testsFrom = int(sampler.Old)
	case fromNew:
		testsFrom = int(sampler.New)
	default:
		if s.origin.Repo == nil {
			return fmt.Errorf("--bench-from %s: this folder is %w", opts.BenchFrom, git.ErrNoRepository)
		}
		revision, err := s.origin.Repo.Revision(ctx, opts.BenchFrom)
		if err != nil {
			return fmt.Errorf("--bench-from: %w", err)
		}
		commits, testsFrom = append(commits, revision.Commit), len(commits)
	}
	if s.workspace, err = workspace.Open(opts.Store.Scratch(), s.origin); err != nil {
		return err
	}
	if s.workspace.Shared && !opts.List {
		s.warnings = append(s.warnings, sharedWarning)
	}
	trees, err := s.workspace.CheckOut(ctx, commits...)
	if err != nil {
		return err
	}
	for _, side := range sampler.Sides {
		if testsFrom >= 0 {
			err = errors.Join(err, trees[side].TakeTests(trees[testsFrom]))
		}
		settings := opts.Settings
		settings.Env = opts.SideEnv[side]
		s.builders[side] = &gobench.Builder{Tree: trees[side], Dir: s.dir, Settings: settings}
		err = errors.Join(err, s.lendGoMod(ctx, side))
	}
	return err
}

// lendGoMod lets a revision from before the project had a go.mod be built.
func (s *sides) lendGoMod(ctx context.Context, side sampler.Side) error {
	b := s.builders[side]
	goMod, inTree := workspace.Within(s.origin.Root, s.toolchain.GOMOD)
	if !inTree || b.InModule(b.Here()) {
		return nil
	}
	s.warnings = append(s.warnings, side.Label()+" has no go.mod, so it was built with the working tree's")
	return b.Tree.CopyIn(ctx, goMod, strings.TrimSuffix(goMod, ".mod")+".sum")
}

// close leaves whatever resists removal to the next run.
func (s *sides) close() {
	if s.workspace != nil {
		_ = s.workspace.Close()
	}
}

// badPattern guesses what was meant by an argument that selects no package.
func (s *sides) badPattern(ctx context.Context, bad *pairing.PatternError) error {
	arg := bad.Pattern
	if info, err := os.Stat(filepath.Join(s.dir, arg)); err == nil && info.IsDir() && !gobench.IsPath(arg) {
		return fmt.Errorf("%q is neither a revision nor an import path; for the folder, write ./%s", arg, arg)
	}
	if arg == s.doubtful {
		return s.origin.Repo.Unknown(ctx, arg)
	}
	return gobench.BadPattern(arg, bad.Err)
}
