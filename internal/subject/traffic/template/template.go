// Package template makes the text of a request vary.
//
// A placeholder is one of
//
//	{{seq}}, {{seq FIRST}}    the request's number, from 1 or from FIRST
//	{{rand LOW HIGH}}         a whole number from LOW to HIGH
//	{{uuid}}                  a version 4 UUID
//	{{csv COLUMN}}            a cell of the next row of a table, escaped for its place
//	{{raw COLUMN}}            the same, not escaped
//	{{"{{"}}                  the text between the quotes
//
// A value depends only on the seed and a [Draw], never on the order in which
// requests are made. So workers share no state, and a run can be repeated.
// Whatever could go wrong with a value is found when the template is compiled.
package template

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"strconv"
)

// A Draw says which values a request gets.
type Draw struct {
	Number int64 // of the request among all, from 0
	Turn   int64 // of the request among those of its kind, which chooses the row
	// Series keeps apart the UUIDs of requests that are otherwise alike, since
	// two servers that get them may share a database.
	Series uint64
}

// A Template is text with placeholders. Its zero value is empty text.
type Template struct{ parts []part }

// A part is fixed text, or else a value.
type part struct {
	text  []byte
	value value
}

// A value appends what a placeholder stands for.
type value func(to []byte, d Draw) []byte

// Fixed is text that does not vary. It is not copied.
func Fixed(text []byte) Template { return Template{[]part{{text: text}}} }

// Join puts templates one after the other.
func Join(templates ...Template) (joined Template) {
	for _, t := range templates {
		for _, p := range t.parts {
			joined.add(p)
		}
	}
	return joined
}

func (t *Template) add(p part) {
	if last := len(t.parts) - 1; last >= 0 && p.value == nil && t.parts[last].value == nil {
		t.parts[last].text = slices.Concat(t.parts[last].text, p.text)
	} else {
		t.parts = append(t.parts, p)
	}
}

// Varies reports whether the template has a value.
func (t Template) Varies() bool {
	return len(t.parts) > 1 || len(t.parts) == 1 && t.parts[0].value != nil
}

// Append adds the text of one request to a buffer.
func (t Template) Append(to []byte, d Draw) []byte {
	for _, p := range t.parts {
		if p.value != nil {
			to = p.value(to, d)
		} else {
			to = append(to, p.text...)
		}
	}
	return to
}

// Text is the text of one request. The caller must not change it, since fixed text is not copied.
func (t Template) Text(d Draw) []byte {
	if len(t.parts) == 1 && !t.Varies() {
		return t.parts[0].text
	}
	return t.Append(nil, d)
}

func sequence(first int64) value {
	return func(to []byte, d Draw) []byte { return strconv.AppendInt(to, first+d.Number, 10) }
}

func between(low, high int64, stream uint64) value {
	span := uint64(high-low) + 1 // zero if it is every int64
	return func(to []byte, d Draw) []byte {
		offset := random(stream, uint64(d.Number))
		if span != 0 {
			offset, _ = bits.Mul64(offset, span)
		}
		return strconv.AppendInt(to, low+int64(offset), 10)
	}
}

func uuid(stream uint64) value {
	return func(to []byte, d Draw) []byte {
		var id [16]byte
		for half := range uint64(2) {
			binary.BigEndian.PutUint64(id[8*half:], random(random(stream, 2*d.Series+half), uint64(d.Number)))
		}
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // the version and the variant
		to = hex.AppendEncode(to, id[:4])
		for _, group := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
			to = hex.AppendEncode(append(to, '-'), group)
		}
		return to
	}
}

func cell(column []string) value {
	return func(to []byte, d Draw) []byte { return append(to, column[d.Turn%int64(len(column))]...) }
}

// random is the nth output of the generator SplitMix64, which needs none of those before it.
func random(seed, n uint64) uint64 {
	x := seed + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
