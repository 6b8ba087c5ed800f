//go:build ignore

// This file becomes a part of cmd/link. It lists functions, and puts them where it is told.

package ld

import (
	"cmd/link/internal/layout"
	"cmd/link/internal/loader"
	"fmt"
	"hash/crc32"
	"os"
	"sort"
	"strconv"
	"strings"
)

var (
	contendOffsets = map[loader.Sym]uint64{}
	contendNumbers = map[loader.Sym]uint32{} // from 1, in the order of the list
)

func init() {
	path := os.Getenv(layout.CopyVariable)
	if path == "" {
		return
	}
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	if err == nil {
		err = os.WriteFile(path, program, 0o700)
	}
	if err != nil {
		Exitf("%v", err)
	}
	os.Exit(0)
}

func contendArrange(ctxt *Link) {
	if os.Getenv(layout.ProbesVariable) != "" {
		return
	}
	if path := os.Getenv(layout.ListVariable); path != "" {
		contendList(ctxt, path)
	}
	text, err := os.ReadFile(os.Getenv(layout.OffsetsVariable))
	offsets := strings.Fields(string(text))
	if err != nil || len(offsets) != len(ctxt.Textp) {
		Exitf("got %d offsets for %d functions: %v", len(offsets), len(ctxt.Textp), err)
	}
	for i, s := range ctxt.Textp {
		contendOffsets[s], _ = strconv.ParseUint(offsets[i], 10, 64)
		contendNumbers[s] = uint32(i + 1)
	}
	sort.SliceStable(ctxt.Textp, func(i, j int) bool {
		return contendOffsets[ctxt.Textp[i]] < contendOffsets[ctxt.Textp[j]]
	})
}

func contendList(ctxt *Link, path string) {
	const leastSize = 16 // that the linker gives any function
	ldr := ctxt.loader
	var list []byte
	for _, s := range ctxt.Textp {
		size, align := max(ldr.SymSize(s), leastSize), max(int(ldr.SymAlign(s)), Funcalign)
		if ldr.AttrSubSymbol(s) {
			size, align = 0, 1
		}
		fixed := ldr.SymName(s) == "go:buildid" || ldr.SubSym(s) != 0 || ldr.AttrSubSymbol(s)
		code := crc32.ChecksumIEEE(ldr.Data(s))
		list = fmt.Appendf(list, "%d %d %d %d %t %q\n", ldr.SymType(s), size, align, code, fixed, ldr.SymName(s))
	}
	if err := os.WriteFile(path, list, 0o666); err != nil {
		Exitf("%v", err)
	}
	Exit(0)
}

// contendPlace moves a function up to its slot.
func contendPlace(s loader.Sym, va uint64, needsTrampolines bool) uint64 {
	offset, planned := contendOffsets[s]
	slot := uint64(Rnd(*FlagTextAddr, int64(Funcalign))) + offset
	if !planned || needsTrampolines || slot < va {
		return va
	}
	return slot
}
