package layout

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
)

// A Template is a linked program from which its other layouts are made, in a small part of a linker's time.
// It knows ELF for amd64, where whatever refers to a function is a plain number of 32 bits or more.
type Template struct {
	Functions []Function
	Offsets   []int64 // at which they were linked
	// Sites is the file that SitesVariable names.
	Sites []byte
}

var (
	order = binary.LittleEndian

	errUnknownProgram = errors.New("the program's tables are not as contend knows them")
)

// An image is a program's file, read and written by address.
type image struct {
	Landmarks
	bytes []byte
	// unknown says that an address lay outside it.
	unknown bool
}

func (m *image) span(address, size uint32) []byte {
	if end := int64(address) - int64(m.File) + int64(size); address >= m.File && end <= int64(len(m.bytes)) {
		return m.bytes[address-m.File : end]
	}
	m.unknown = true
	return nil
}

func (m *image) word(address uint32) uint32 {
	if span := m.span(address, 4); span != nil {
		return order.Uint32(span)
	}
	return 0
}

func (m *image) setWord(address, value uint32) {
	if span := m.span(address, 4); span != nil {
		order.PutUint32(span, value)
	}
}

// Relink moves the functions of the template's program to other offsets of the same plan, in place.
func (t Template) Relink(program []byte, offsets []int64) error {
	m := &image{bytes: program}
	read, err := binary.Decode(t.Sites, order, &m.Landmarks)
	if err != nil {
		return err
	}
	// The sites number the functions from 1, so that 0 stands for what does not move.
	moves := make([]uint32, 1+len(offsets))
	newEntries := make(map[uint32]uint32, len(offsets))
	for i, f := range t.Functions {
		if !f.Fixed {
			moves[1+i], newEntries[uint32(t.Offsets[i])] = uint32(offsets[i]-t.Offsets[i]), uint32(offsets[i])
		}
	}
	const siteSize = 12
	for site := range slices.Chunk(t.Sites[read:], siteSize) {
		at, target, from := order.Uint32(site), order.Uint32(site[4:]), order.Uint32(site[8:])
		m.setWord(at, m.word(at)+moves[target]-moves[from])
	}
	t.moveCode(m, offsets)
	m.sortFunctab(newEntries)
	m.signFIPS()
	if m.unknown {
		return errUnknownProgram
	}
	return nil
}

func (t Template) moveCode(m *image, offsets []int64) {
	const trap = 0xCC // fills the gaps
	start, end := int64(len(m.bytes)), int64(0)
	for i, f := range t.Functions {
		if !f.Fixed {
			start, end = min(start, t.Offsets[i]), max(end, t.Offsets[i]+f.Size)
		}
	}
	text := m.span(m.Text, uint32(end))
	if text == nil {
		return
	}
	before := bytes.Clone(text)
	for i := start; i < end; i++ {
		text[i] = trap
	}
	for i, f := range t.Functions {
		if !f.Fixed {
			copy(text[offsets[i]:], before[t.Offsets[i]:][:f.Size])
		}
	}
}

// sortFunctab mends the table in which the runtime finds the function at an address.
// Each row has a function's offset, and the place of its description, which begins with that offset too.
func (m *image) sortFunctab(newEntries map[uint32]uint32) {
	const countField, rowSize = 8, 8
	type row struct{ entry, description uint32 }
	var rows []row
	for cells := range slices.Chunk(m.span(m.Functab, rowSize*m.word(m.Header+countField)), rowSize) {
		r := row{order.Uint32(cells), order.Uint32(cells[4:])}
		if entry, moved := newEntries[r.entry]; moved {
			r.entry = entry
		}
		rows = append(rows, r)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.entry, b.entry) })
	entries := make([]uint32, len(rows))
	for i, r := range rows {
		entries[i] = r.entry
		m.setWord(m.Functab+rowSize*uint32(i), r.entry)
		m.setWord(m.Functab+rowSize*uint32(i)+4, r.description)
		m.setWord(m.Functab+r.description, r.entry)
	}
	m.indexFunctab(entries, m.word(m.Functab+rowSize*uint32(len(rows))))
}

// indexFunctab writes the index of that table. For every 4 KB of code, it has the row at
// its start, and then a byte for each sixteenth of it, which says how many rows further that starts.
func (m *image) indexFunctab(entries []uint32, end uint32) {
	const partSize, parts, bucketSize = 256, 16, 4 + 16
	var row, first uint32
	for part := uint32(0); part*partSize < end; part++ {
		for int(row)+1 < len(entries) && entries[row+1] <= part*partSize {
			row++
		}
		bucket := m.Findfunctab + part/parts*bucketSize
		if part%parts == 0 {
			first = row
			m.setWord(bucket, first)
		}
		copy(m.span(bucket+4+part%parts, 1), []byte{byte(row - first)})
	}
}

// signFIPS renews the checksum that the crypto packages verify under GODEBUG=fips140=on.
// It is followed by the bounds of the four parts that it covers.
func (m *image) signFIPS() {
	const sumField, boundsField, parts = 16, 56, 4
	if m.FIPS == 0 {
		return
	}
	sum := hmac.New(sha256.New, make([]byte, sha256.Size))
	sum.Write([]byte("go fips object v1\n"))
	for part := range uint32(parts) {
		start, end := m.word(m.FIPS+boundsField+16*part), m.word(m.FIPS+boundsField+16*part+8)
		sum.Write(binary.BigEndian.AppendUint64(nil, uint64(end-start)))
		sum.Write(m.span(start, end-start))
	}
	copy(m.span(m.FIPS+sumField, sha256.Size), sum.Sum(nil))
}
