package mainpkg

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
)

// A Line is a main package with its arguments, as in 'LEVEL=warn ./cmd/api -addr {addr}'.
type Line struct {
	Env     []string
	Package string // a folder or an import path
	Args    []string
}

// ParseLine splits a line into words as a shell would, and expands nothing.
func ParseLine(text string) (Line, error) {
	var parser shellwords.Parser
	if filepath.Separator == '\\' {
		text = strings.ReplaceAll(text, `\`, `\\`) // it separates folders here
	}
	env, words, err := parser.ParseWithEnvs(text)
	switch {
	case err != nil:
		return Line{}, errors.New("a quote is not closed, or a parenthesis is not in quotes")
	case parser.Position >= 0:
		return Line{}, errors.New("no shell reads it, so | & ; < and > must be in quotes; for input, give --stdin FILE")
	case len(words) == 0:
		return Line{}, errors.New("name a main package and then its arguments, as in './cmd/tool input.txt'")
	case words[0] == "go":
		return Line{}, errors.New("leave out the go command; contend builds the package itself")
	case strings.HasSuffix(words[0], ".go"):
		return Line{}, fmt.Errorf("%s is a file; name its folder", words[0])
	case strings.Contains(words[0], "...") || strings.HasPrefix(words[0], "-"):
		return Line{}, fmt.Errorf("%s is not one package; begin with a main package, as in ./cmd/tool", words[0])
	}
	return Line{Env: env, Package: words[0], Args: words[1:]}, nil
}

// Words lists the line's words in their order.
func (l Line) Words() []string { return slices.Concat(l.Env, []string{l.Package}, l.Args) }

var majorVersion = regexp.MustCompile(`^v\d+$`)

// Name is the last part of the package's path, if the line is read in dir.
func (l Line) Name(dir string) string {
	whole := filepath.ToSlash(filepath.Join(dir, l.Package))
	if majorVersion.MatchString(path.Base(whole)) {
		whole = path.Dir(whole)
	}
	return path.Base(whole)
}

// Replace returns the line with its settings and arguments rewritten.
func (l Line) Replace(r *strings.Replacer) Line {
	replace := func(words []string) (replaced []string) {
		for _, word := range words {
			replaced = append(replaced, r.Replace(word))
		}
		return replaced
	}
	return Line{Env: replace(l.Env), Package: l.Package, Args: replace(l.Args)}
}

// values lists whatever in the line may name a file: each argument, and what follows an equals sign.
func (l Line) values() (values []string) {
	for _, word := range slices.Concat(l.Env, l.Args) {
		if _, value, ok := strings.Cut(word, "="); ok {
			values = append(values, value)
		}
		values = append(values, word)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
