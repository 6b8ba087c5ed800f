// Package layout gives each function one address in several programs.
//
// Where a function lies moves a benchmark by several percent. The linker's
// -randlayout averages that out only slowly, since two programs get unrelated
// layouts as soon as one function differs in size. Here every function of any of
// the programs gets a slot of its largest size, the slots are shuffled, and each
// program is linked into them. The luck of a layout then cancels in the ratio.
//
// That takes a patched linker, whose added files are in the folder hooks. For
// package reach, the same linker also lists a program's symbols and inserts probes.
// Linking takes longer than measuring, so where it can, a Template makes the layouts from one link.
package layout

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Function is a symbol of the text segment, as the linker lists it.
type Function struct {
	Name        string
	Kind        int // the linker keeps each kind together, in rising order
	Size, Align int64
	Code        uint32 // a checksum of its bytes before relocation
	// Fixed ones, such as C code, must stay at the front and in their order.
	Fixed bool
}

// Parse reads the list that the patched linker writes.
func Parse(list string) ([]Function, error) {
	var functions []Function
	for line := range strings.Lines(list) {
		var f Function
		if _, err := fmt.Sscanf(line, "%d %d %d %d %t %q", &f.Kind, &f.Size, &f.Align, &f.Code, &f.Fixed, &f.Name); err != nil {
			return nil, fmt.Errorf("reading the linker's list of functions: %w", err)
		}
		functions = append(functions, f)
	}
	return functions, nil
}

// A slot is the room for one function in all programs.
type slot struct {
	Function
	edited bool    // its code differs between the programs
	users  []place // the functions that go into it
}

type place struct{ program, index int }

// A Plan is the slots of a set of programs.
type Plan struct {
	programs [][]Function
	slots    []*slot // those that are shuffled
	// The first and the last slot stay in their places, so that only code differs between layouts, and no size.
	first, last *slot
}

// Match finds the functions that the programs have in common.
func Match(programs [][]Function) *Plan {
	// A function and its wrapper for another calling convention share a name.
	type key struct {
		name             string
		kind, occurrence int
	}
	plan := &Plan{programs: programs}
	slots := map[key]*slot{}
	for program, functions := range programs {
		seen := map[string]int{}
		for index, f := range functions {
			if f.Fixed {
				continue
			}
			k := key{f.Name, f.Kind, seen[f.Name]}
			seen[f.Name]++
			s := slots[k]
			if s == nil {
				s = &slot{Function: f}
				slots[k], plan.slots = s, append(plan.slots, s)
			}
			s.edited = s.edited || s.Code != f.Code
			s.Size, s.Align = max(s.Size, f.Size), max(s.Align, f.Align)
			s.users = append(s.users, place{program, index})
		}
	}
	slices.SortStableFunc(plan.slots, byKind)
	plan.first = plan.takeCommon(slices.All(plan.slots))
	plan.last = plan.takeCommon(slices.Backward(plan.slots))
	return plan
}

func byKind(a, b *slot) int { return cmp.Compare(a.Kind, b.Kind) }

// takeCommon takes a slot of the first kind out of the shuffle: one that all programs fill alike, or else an empty one.
func (p *Plan) takeCommon(slots iter.Seq2[int, *slot]) *slot {
	kind := -1
	for i, s := range slots {
		if kind >= 0 && s.Kind != kind {
			break
		}
		if kind = s.Kind; len(s.users) == len(p.programs) && !s.edited {
			p.slots = slices.Delete(p.slots, i, i+1)
			return s
		}
	}
	return &slot{Function: Function{Align: 1}}
}

// HasFixedEnds reports whether each program's code begins and ends alike in all layouts, as a Template needs.
func (p *Plan) HasFixedEnds() bool { return p.first.users != nil && p.last.users != nil }

// Functions are those of one program.
func (p *Plan) Functions(program int) []Function { return p.programs[program] }

// HasEdits reports whether some function's code differs between the programs.
func (p *Plan) HasEdits() bool {
	return slices.ContainsFunc(p.slots, func(s *slot) bool { return s.edited })
}

// CacheLine is the span within which the start of a loop matters to a processor.
const CacheLine = 64

// NoShift leaves edited functions aligned as in any build.
const NoShift = -1

// Offsets returns, for each program, where each of its functions lies under a seed.
// Unless shift is NoShift, edited functions start that many bytes into a cache line.
func (p *Plan) Offsets(seed, shift int64) [][]int64 { return p.offsets(seed, shift, 0) }

// SpreadOut is the layout of a seed with gaps in it. The linker's tables follow the
// order of the functions, so only such a layout comes out of a Template byte for byte as it does out of the linker.
func (p *Plan) SpreadOut(seed int64) [][]int64 { return p.offsets(seed, NoShift, CacheLine) }

// gapEvery is how many slots lie between two gaps.
const gapEvery = 16

func (p *Plan) offsets(seed, shift, gap int64) [][]int64 {
	offsets := make([][]int64, len(p.programs))
	var end int64
	for program, functions := range p.programs {
		offsets[program] = make([]int64, len(functions))
		var next int64
		for index, f := range functions {
			if f.Fixed {
				offsets[program][index] = roundUp(next, f.Align)
				next = offsets[program][index] + f.Size
			}
		}
		end = max(end, next)
	}
	slots := slices.Clone(p.slots)
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(slots), func(i, j int) { slots[i], slots[j] = slots[j], slots[i] })
	slices.SortStableFunc(slots, byKind)
	put := func(s *slot, start int64) {
		for _, user := range s.users {
			offsets[user.program][user.index] = start
		}
		end = start + s.Size
	}
	put(p.first, roundUp(end, p.first.Align))
	limit := end + p.room()
	for i, s := range slots {
		if i%gapEvery == 0 {
			end += gap
		}
		if s.edited && shift != NoShift {
			put(s, roundUp(end, CacheLine)+shift)
		} else {
			put(s, roundUp(end, s.Align))
		}
	}
	put(p.last, roundUp(limit, p.last.Align))
	return offsets
}

// room holds the shuffled slots in any order, with any shift or gap.
func (p *Plan) room() int64 {
	room := int64(len(p.slots)/gapEvery+1) * CacheLine
	for _, s := range p.slots {
		if room += s.Size + s.Align; s.edited {
			room += 2 * CacheLine
		}
	}
	return room
}

func roundUp(offset, align int64) int64 { return (offset + align - 1) / align * align }
