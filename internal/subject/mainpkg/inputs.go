package mainpkg

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/measure/benchname"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/source/workspace"
)

// named lists the files and folders of the user's tree that the line names by a relative path.
func (p *Pair) named() (rels []string) {
	root := p.workspace().Root
	for _, value := range p.values() {
		value = strings.TrimSuffix(value, "...") // a tool may take Go's package patterns
		if filepath.IsAbs(value) {
			continue
		}
		full := filepath.Join(root, p.dir, value)
		if rel, ok := workspace.Within(root, full); ok {
			if _, err := os.Stat(full); err == nil {
				rels = append(rels, rel)
			}
		}
	}
	return rels
}

// LendInputs gives a side the working tree's copy of each file that the line names and the side lacks,
// as it lacks an input that was never committed. It returns a warning if the sides' inputs still differ.
func (p *Pair) LendInputs(ctx context.Context) (warning string, err error) {
	if _, err := p.workspace().SupplyNamed(ctx, strings.Join(p.values(), "\n")); err != nil {
		return "", err
	}
	var own []string // both sides had them
	for _, rel := range p.named() {
		lent := false
		for _, b := range p.site.Builders {
			if !b.Tree.Has(rel) {
				lent, err = true, errors.Join(err, b.Tree.CopyIn(ctx, rel))
			}
		}
		if !lent {
			own = append(own, rel)
		}
	}
	for _, b := range p.site.Builders {
		err = errors.Join(err, os.MkdirAll(b.Tree.Path(p.dir), 0o777))
	}
	differing := slices.DeleteFunc(p.changed(), func(rel string) bool { return !isAmong(own, rel) })
	if len(differing) > 0 {
		warning = benchname.Some(differing) + ": not the same on both sides, and each side reads its own"
	}
	return warning, err
}

func (p *Pair) changed() []string {
	return workspace.Diff(p.site.Builders[sampler.Old].Tree, p.site.Builders[sampler.New].Tree)
}

// isAmong reports whether a file is one of those listed, or lies in one.
func isAmong(places []string, rel string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return workspace.IsWithin(place, rel) })
}

// Identical reports whether nothing can tell the sides apart: not their binaries, their settings, or a file that
// they may read. Any file counts as one, but for source and prose that the line does not name.
func (p *Pair) Identical() bool {
	old, fresh := p.site.Builders[sampler.Old], p.site.Builders[sampler.New]
	if p.Programs[sampler.Old].Digest != p.Programs[sampler.New].Digest || !slices.Equal(old.Env, fresh.Env) {
		return false
	}
	named := p.named()
	return !slices.ContainsFunc(p.changed(), func(rel string) bool {
		forOthers := path.Ext(rel) == ".go" || workspace.IsModuleFile(rel) || workspace.IsProse(rel)
		return !forOthers || strings.Contains("/"+rel, "/testdata/") || isAmong(named, rel)
	})
}
