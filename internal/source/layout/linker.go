package layout

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Format writes a list of numbers for the linker.
func Format(numbers []int64) []byte {
	var text []byte
	for _, number := range numbers {
		text = append(strconv.AppendInt(text, number, 10), '\n')
	}
	return text
}

// ErrUnknownLinker means that the patch does not fit a Go release.
var ErrUnknownLinker = errors.New("this Go's linker is not as contend knows it")

//go:embed hooks protocol.go
var sources embed.FS

// additions are our files, by their path below cmd/link/internal.
var additions = map[string]string{
	"layout/protocol.go":         "protocol.go",
	"ld/contend_arrange.go":      "hooks/arrange.go",
	"ld/contend_probes.go":       "hooks/probes.go",
	"ld/contend_sites.go":        "hooks/sites.go",
	"ld/contend_symbols.go":      "hooks/symbols.go",
	"loader/contend_redirect.go": "hooks/redirect.go",
}

// A patch replaces the first occurrence of a text, after an anchor, in one of the linker's files.
type patch struct{ file, anchor, text, replacement string }

const textaddress = "func (ctxt *Link) textaddress() {"

func insertBefore(line, hook string) patch {
	return patch{"ld/data.go", textaddress, line, hook + line}
}

var patches = []patch{
	insertBefore("ldr := ctxt.loader", "contendListSymbols(ctxt); contendAddProbes(ctxt); "),
	insertBefore(`text := ctxt.xdefine("runtime.text",`, "contendArrange(ctxt); "),
	insertBefore("if sect.Align < align {", "va = contendPlace(s, va, big); "),
	{"ld/main.go", "func Main(", "asmb(ctxt)", "contendListSites(ctxt); asmb(ctxt)"},
	{"loader/loader.go", "type Reloc struct", "func (rel Reloc) Sym()", "func (rel Reloc) contendOwnSym()"},
}

// LinkerOverlay returns the text of the files that patch cmd/link, by the path that each stands at.
func LinkerOverlay(goroot string) (map[string]string, error) {
	dir := filepath.Join(goroot, "src", "cmd", "link", "internal")
	files := map[string]string{}
	for _, p := range patches {
		path := filepath.Join(dir, p.file)
		if files[path] == "" {
			original, err := os.ReadFile(path)
			if err != nil {
				return nil, errors.New("this Go has no source of its linker")
			}
			files[path] = string(original)
		}
		before, after, _ := strings.Cut(files[path], p.anchor)
		if !strings.Contains(after, p.text) {
			return nil, ErrUnknownLinker
		}
		files[path] = before + p.anchor + strings.Replace(after, p.text, p.replacement, 1)
	}
	for path, name := range additions {
		source, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[filepath.Join(dir, path)] = strings.TrimPrefix(string(source), "//go:build ignore")
	}
	return files, nil
}
