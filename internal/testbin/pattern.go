package testbin

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/contend/contend/internal/checkout"
)

// A Pattern is a package pattern and the folder of the tree that it is read in.
type Pattern struct {
	Dir, Text string
}

// IsPath reports whether an argument names a folder, not an import path.
func IsPath(arg string) bool { return strings.HasPrefix(arg, ".") || filepath.IsAbs(arg) }

// ParsePattern ties a pattern, typed in the folder cwd, to the tree at root. A
// path is read from the folder that it names, which lets it reach into another module.
func ParsePattern(arg, cwd, root string) (Pattern, error) {
	if strings.HasSuffix(arg, ".go") {
		return Pattern{}, fmt.Errorf("%s is a file; name its package, and choose benchmarks with --bench", arg)
	}
	if !IsPath(arg) {
		here, _ := checkout.Within(root, cwd)
		return Pattern{Dir: here, Text: arg}, nil
	}
	dir, text := filepath.ToSlash(arg), "."
	if before, _, wild := strings.Cut(dir, "..."); wild {
		cut := strings.LastIndex(before, "/") + 1
		dir, text = dir[:cut], "./"+dir[cut:]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cwd, dir)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	rel, ok := checkout.Within(root, dir)
	if !ok {
		return Pattern{}, fmt.Errorf("%s is outside %s; run contend in the repository that holds it", arg, root)
	}
	return Pattern{Dir: rel, Text: text}, nil
}
