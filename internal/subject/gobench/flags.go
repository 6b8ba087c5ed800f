package gobench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/source/workspace"
	"github.com/contend/contend/internal/subject/agent"
)

var goflagsField = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// userFlag returns the value of a build flag, from the command line or else from GOFLAGS.
func (b *Builder) userFlag(t Toolchain, name string) string {
	var flags []string
	for _, m := range goflagsField.FindAllStringSubmatch(t.GOFLAGS, -1) {
		flags = append(flags, "-"+strings.TrimLeft(m[1]+m[2]+m[3], "-"))
	}
	return lookUp(append(flags, b.BuildFlags...), "-"+name)
}

// ldflags returns the user's linker flags. They must be repeated, because a
// second -ldflags replaces the first, and one in GOFLAGS too.
func (b *Builder) ldflags(t Toolchain) string {
	if b.LDFlags != "" {
		return b.ownPaths(b.LDFlags)
	}
	return b.ownPaths(b.userFlag(t, "ldflags"))
}

// buildFlags returns the user's flags as they must read in the copy, and an
// overlay that puts the given text at the given paths. An empty text hides a file.
func (b *Builder) buildFlags(ctx context.Context, t Toolchain, files map[string]string) ([]string, error) {
	flags := []string{"-buildvcs=false"}
	for _, flag := range b.BuildFlags {
		flags = append(flags, b.ownPaths(flag))
	}
	for _, name := range []string{"pgo", "modfile"} {
		if value := b.userFlag(t, name); value != "" && value != "auto" && value != "off" {
			file, err := b.ownFile(ctx, value)
			if err != nil {
				return nil, err
			}
			flags = append(flags, "-"+name+"="+file)
		}
	}
	replace, err := b.userOverlay(ctx, t)
	if err != nil {
		return nil, err
	}
	// The user's replacement for a file counts, not our rewriting of the original.
	maps.DeleteFunc(files, func(path, text string) bool {
		return replace[path] != "" && text != "" && workspace.IsWithin(b.Tree.Root, path)
	})
	if len(replace)+len(files) == 0 {
		return flags, nil
	}
	flag, err := b.overlayFlag(replace, files)
	return append(flags, flag), err
}

// overlayFlag adds files, given by their text, to an overlay.
func (b *Builder) overlayFlag(replace, files map[string]string) (flag string, err error) {
	for path, text := range files {
		replace[path] = ""
		if text == "" {
			continue
		}
		if replace[path], err = b.keep(filepath.Base(path), []byte(text)); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(overlay{replace})
	if err != nil {
		return "", err
	}
	file, err := b.keep("overlay.json", data)
	return "-overlay=" + file, err
}

// An overlay is the file that the go command's -overlay flag names.
type overlay struct{ Replace map[string]string }

// userOverlay reads the user's own overlay, which ours would otherwise replace.
func (b *Builder) userOverlay(ctx context.Context, t Toolchain) (map[string]string, error) {
	replace := map[string]string{}
	name := b.userFlag(t, "overlay")
	if name == "" {
		return replace, nil
	}
	var theirs overlay
	data, err := os.ReadFile(b.absolute(name))
	if err == nil {
		err = json.Unmarshal(data, &theirs)
	}
	if err != nil {
		return nil, fmt.Errorf("-overlay in GOFLAGS: %w", err)
	}
	for path, replacement := range theirs.Replace {
		if replacement != "" {
			if replacement, err = b.ownFile(ctx, replacement); err != nil {
				return nil, err
			}
		}
		path, _ = b.Tree.Own(b.absolute(path))
		replace[path] = replacement
	}
	return replace, nil
}

// keep writes a file into the workspace, under a name that its content decides.
func (b *Builder) keep(name string, data []byte) (string, error) {
	path := filepath.Join(b.Tree.Workspace.Dir, "overlay", fmt.Sprintf("%.8x", sha256.Sum256(data)), name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o666))
}

// goCommand prepares a go command that sees the program's files, hooks included.
func (p *Program) goCommand(ctx context.Context, verb ...string) (proc.Command, error) {
	b := p.builder
	cmd, err := b.goCommand(p.Package.from, verb...)
	if err != nil {
		return cmd, err
	}
	goroot := p.Toolchain.GOROOT
	if p.hooks != agent.None || p.main != nil && p.main.mutesPprof {
		if goroot, err = p.openGoroot(); err != nil {
			return cmd, fmt.Errorf("%w: %w", agent.ErrUnknownGo, err)
		}
	}
	if goroot != p.Toolchain.GOROOT {
		useGoroot(&cmd, goroot)
	}
	files, err := agent.Files(goroot, p.hooks)
	if err != nil {
		return cmd, err
	}
	maps.Copy(files, p.ownFiles(goroot))
	flags, err := b.buildFlags(ctx, p.Toolchain, files)
	if p.hooks == agent.Profiling || p.main != nil && p.main.guest.Profiles() {
		flags = append(flags, "-trimpath=false") // findings need whole paths to find their source
	}
	cmd.Args = slices.Concat(cmd.Args, flags)
	return cmd, err
}

// openGoroot returns a path to the program's Go that overlays may touch. They may
// not touch the module cache, so a downloaded toolchain gets a link.
func (p *Program) openGoroot() (string, error) {
	if !workspace.IsWithin(p.Toolchain.GOMODCACHE, p.Toolchain.GOROOT) {
		return p.Toolchain.GOROOT, nil
	}
	link := filepath.Join(p.Tree().Workspace.Dir, p.Toolchain.GOVERSION)
	if err := os.Symlink(p.Toolchain.GOROOT, link); err != nil && !os.IsExist(err) {
		return "", err
	}
	return link, nil
}

func useGoroot(cmd *proc.Command, goroot string) {
	cmd.Path = filepath.Join(goroot, "bin", "go")
	cmd.Env = append(cmd.Env, "GOROOT="+goroot, "GOTOOLCHAIN=local")
}

// ownFiles are the overlay's changes to the package itself. One outside the tree goes without.
func (p *Program) ownFiles(goroot string) map[string]string {
	if p.main != nil {
		return p.guestFiles(goroot)
	}
	if p.Package.Dir == "" {
		return nil
	}
	files := map[string]string{filepath.Join(p.Package.runDir, probeFile): probeSource(p.Package.Name)}
	maps.Copy(files, p.pruned)
	maps.Copy(files, p.opened)
	for _, name := range p.Dropped {
		files[filepath.Join(p.Package.runDir, name)] = ""
	}
	return files
}
