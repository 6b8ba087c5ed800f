package rules

import (
	"fmt"
	"net/url"
	"path"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
)

// changedModule is the module of a frame, if the other side has another version of it.
func (v revision) changedModule(f evidence.Frame) string {
	if f.Origin != evidence.Dependency {
		return ""
	}
	// The runtime escapes the dot in a path such as gopkg.in/yaml.v3.
	pkg, _ := url.PathUnescape(f.Package())
	for module := pkg; module != "." && module != "/"; module = path.Dir(module) {
		if version, known := v.Modules[module]; known {
			if other := v.otherModules[module]; other != "" && other != version {
				return module
			}
			return ""
		}
	}
	return ""
}

// byModule charges a stack to the innermost module of another version that runs below the user's code.
func byModule(v revision, stack evidence.Stack) string {
	for _, f := range stack {
		if f.Origin == evidence.Own {
			break
		}
		if module := v.changedModule(f); module != "" {
			return module
		}
	}
	return ""
}

// blameModule says so, if most of a growth lies in a module of another version. The remedy is
// then to go back, unless the change also edited the function that calls it.
func (r Regression) blameModule(f *Finding, g growth) {
	modules := r.split(g, byModule)
	if len(modules) == 0 || modules[0].amount() < g.amount()/2 {
		return
	}
	module := modules[0].key
	inModule := func(v revision, stack evidence.Stack) string {
		if at := slices.IndexFunc(stack, func(f evidence.Frame) bool { return v.changedModule(f) == module }); at >= 0 {
			return stack[at].Qualified()
		}
		return ""
	}
	function, before := r.split(modules[0], inModule)[0].key, r.Old.Modules[module]
	f.Evidence += fmt.Sprintf(" The growth lies in %s, which went from %s to %s; above all in %s.",
		module, before, r.New.Modules[module], function)
	if edited, _ := r.fresh().edit(f.At); !edited {
		f.Mechanism, f.Escape = mechanism.Dependency, ""
		f.Remedy = fmt.Sprintf("Go back to %s of %s, or see what changed there around %s.", before, module, function)
	}
}
