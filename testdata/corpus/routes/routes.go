package routes

import (
	"hash/crc32"
	"slices"
	"strings"
)

type Table struct{ paths []string }

func New(paths []string) *Table { return &Table{slices.Sorted(slices.Values(paths))} }

func (t *Table) find(path string) bool {
	return slices.ContainsFunc(t.paths, func(p string) bool { return strings.EqualFold(p, path) })
}

func (t *Table) Serve(path string, body []byte) uint32 {
	if !t.find(path) {
		return 0
	}
	return crc32.ChecksumIEEE(body)
}
