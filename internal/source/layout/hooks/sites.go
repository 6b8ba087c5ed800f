//go:build ignore

// This file becomes a part of cmd/link. It lists the words of a program that depend on where its functions lie.

package ld

import (
	"bytes"
	"cmd/internal/objabi"
	"cmd/link/internal/layout"
	"cmd/link/internal/loader"
	"encoding/binary"
	"os"
)

type contendSites struct {
	ctxt  *Link
	list  []byte
	unfit bool
}

func contendListSites(ctxt *Link) {
	path := os.Getenv(layout.SitesVariable)
	if path == "" || !ctxt.IsELF || !ctxt.IsAMD64() || !ctxt.IsInternal() || ctxt.BuildMode != BuildModeExe {
		return
	}
	ldr := ctxt.loader
	address := func(name string) uint32 {
		if s := ldr.Lookup(name, 0); s != 0 && ldr.AttrReachable(s) {
			return uint32(ldr.SymValue(s))
		}
		return 0
	}
	marks := layout.Landmarks{
		File: uint32(Segtext.Vaddr - Segtext.Fileoff), Text: address("runtime.text"),
		Header: address("runtime.pcheader"), Functab: address("runtime.functab"),
		Findfunctab: address("runtime.findfunctab"), FIPS: address("go:fipsinfo"),
	}
	sites := &contendSites{ctxt: ctxt}
	const entryField = 24 // of the ELF header
	sites.add(marks.File+entryField, ldr.Lookup(*flagEntrySymbol, 0), 0)

	// Since Go 1.26 a function's data is written apart from other data, and its value is an offset.
	funcdata, seen := address("go:func.*"), map[loader.Sym]bool{}
	for _, s := range ctxt.Textp {
		if !ldr.AttrSubSymbol(s) && ldr.SymValue(s) != int64(marks.Text)+int64(contendOffsets[s]) {
			return
		}
		sites.addAll(s, 0)
		if info := ldr.FuncInfo(s); info.Valid() {
			for _, data := range ldr.Funcdata(s, nil) {
				if data != 0 && ldr.AttrSpecial(data) && !seen[data] {
					seen[data] = true
					sites.addAll(data, funcdata)
				}
			}
		}
	}
	for _, s := range ctxt.datap {
		sites.addAll(s, 0)
	}
	if sites.unfit {
		return
	}
	var file bytes.Buffer
	_ = binary.Write(&file, binary.LittleEndian, marks)
	if err := os.WriteFile(path, append(file.Bytes(), sites.list...), 0o666); err != nil {
		Exitf("%v", err)
	}
}

// addAll takes the relocations of a symbol, whose value counts from base.
func (c *contendSites) addAll(s loader.Sym, base uint32) {
	ldr := c.ctxt.loader
	if ldr.AttrSubSymbol(s) {
		return
	}
	relocs := ldr.Relocs(s)
	for i := 0; i < relocs.Count(); i++ {
		r := relocs.At(i)
		if r.Siz() == 0 || r.Type() >= objabi.ElfRelocOffset {
			continue
		}
		at, target, from := base+uint32(ldr.SymValue(s))+uint32(r.Off()), r.Sym(), loader.Sym(0)
		known := r.Siz() >= 4
		switch r.Type() {
		case objabi.R_CALL, objabi.R_PCREL, objabi.R_GOTPCREL:
			from = s
		case objabi.R_ADDR:
			if r.Weak() && !ldr.AttrReachable(target) {
				target = c.ctxt.unreachableMethod
			}
		case objabi.R_ADDROFF, objabi.R_METHODOFF:
		default:
			known = false
		}
		if c.add(at, target, from) && !known {
			c.unfit = true
		}
	}
}

// add reports whether the word has to do with any function.
func (c *contendSites) add(at uint32, target, from loader.Sym) bool {
	site := [3]uint32{at, contendNumbers[target], contendNumbers[from]}
	if site[1] == 0 && site[2] == 0 {
		return false
	}
	for _, word := range site {
		c.list = binary.LittleEndian.AppendUint32(c.list, word)
	}
	return true
}
