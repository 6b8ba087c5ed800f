package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/diagnose/mechanism"
	"github.com/contend/contend/internal/source/syntax"
)

// A revision is one side of a regression, with the changes that lead to it from the other.
type revision struct {
	Case
	changes      *syntax.Changes
	otherModules map[string]string
}

// A growth is a part of a cost on both sides of a regression. The values of its samples are per operation.
type growth struct {
	key        string
	old, fresh []evidence.Sample
	// joined are the other functions whose samples it holds; see [Regression.netOfMoves].
	joined []string
}

func (g growth) was() float64    { return valueOf(g.old) }
func (g growth) is() float64     { return valueOf(g.fresh) }
func (g growth) amount() float64 { return g.is() - g.was() }

// A keyFunc names the part that a stack belongs to, alike on both sides. An empty name is no part.
type keyFunc func(revision, evidence.Stack) string

// split returns the parts that the new side has, the one that grew most first.
func (r Regression) split(g growth, key keyFunc) (parts []growth) {
	index := map[string]int{}
	for _, s := range g.fresh {
		name := key(r.fresh(), s.Stack)
		if _, known := index[name]; !known {
			index[name], parts = len(parts), append(parts, growth{key: name})
		}
		parts[index[name]].fresh = append(parts[index[name]].fresh, s)
	}
	for _, s := range g.old {
		if at, known := index[key(r.old(), s.Stack)]; known {
			parts[at].old = append(parts[at].old, s)
		}
	}
	parts = filter(parts, func(part growth) bool { return part.key != "" })
	slices.SortStableFunc(parts, byAmount)
	return parts
}

func byAmount(a, b growth) int { return cmp.Compare(b.amount(), a.amount()) }

func (r Regression) old() revision   { return revision{r.Old, r.reversed, r.New.Modules} }
func (r Regression) fresh() revision { return revision{r.New, r.Changes, r.Old.Modules} }

// edit reports whether a frame's function, or a value that it names, differs on
// the other side; and whether the function exists there.
func (v revision) edit(f evidence.Frame) (edited, onBothSides bool) {
	spot, ok := v.spot(f)
	if !ok || f.Origin != evidence.Own {
		return false, false
	}
	edit := v.changes.Of(spot)
	_, _, namesChangedValue := v.changes.ChangedValue(spot)
	return edit.Edited || namesChangedValue, edit.Before != nil
}

// editedIndex finds the innermost frame of an edited function, or -1.
func (v revision) editedIndex(stack evidence.Stack) int {
	return slices.IndexFunc(stack, func(f evidence.Frame) bool {
		edited, _ := v.edit(f)
		return edited
	})
}

// name is that of a frame's declared function, which stays the same when closures are renumbered or inlined.
func (v revision) name(f evidence.Frame) string {
	if spot, ok := v.spot(f); ok && spot.Declared() != "" && f.Origin == evidence.Own {
		return path.Dir(f.File) + " " + spot.Declared()
	}
	return f.Func
}

// byEdit charges a stack to its innermost edited function. That function's cost thus includes
// its callees that are unchanged, and those that only one side has, but not those that were edited too.
func byEdit(v revision, stack evidence.Stack) string {
	for _, f := range stack {
		if edited, onBothSides := v.edit(f); edited && onBothSides {
			return v.name(f)
		}
	}
	if at := v.editedIndex(stack); at >= 0 {
		return v.name(stack[at])
	}
	return ""
}

// byFunction charges a stack to the user's innermost function.
func byFunction(v revision, stack evidence.Stack) string {
	if at, ok := stack.Site(); ok {
		return v.name(at)
	}
	return ""
}

// byModuleOrFunction keeps a dependency's growth in one part, however many functions call it.
func byModuleOrFunction(v revision, stack evidence.Stack) string {
	return cmp.Or(byModule(v, stack), byFunction(v, stack))
}

func byEditOrFunction(v revision, stack evidence.Stack) string {
	return cmp.Or(byEdit(v, stack), byModuleOrFunction(v, stack))
}

// blameIndex finds the frame that a growth is shown at, or -1.
func (v revision) blameIndex(stack evidence.Stack) int {
	if at := v.editedIndex(stack); at >= 0 {
		return at
	}
	return stack.SiteIndex()
}

// byLine goes by a line's text, since its number may have moved.
func byLine(v revision, stack evidence.Stack) string {
	at := v.blameIndex(stack)
	if at < 0 {
		return ""
	}
	if spot, ok := v.spot(stack[at]); ok {
		return v.name(stack[at]) + " " + strings.TrimSpace(spot.Text(stack[at].Line))
	}
	return v.name(stack[at])
}

// byTouch has one part: the lines that the change added, edited or removed.
func byTouch(v revision, stack evidence.Stack) string {
	if at := v.editedIndex(stack); at >= 0 && v.isTouched(stack[at]) {
		return "touched"
	}
	return ""
}

func byMechanism(v revision, stack evidence.Stack) string {
	if m := v.mechanismOf(stack); m != nil {
		return m.Name
	}
	return ""
}

// blame finds the line of a growth that grew most. Site is the frame to show, in its costliest stack.
func (r Regression) blame(g growth) mechanism.Change {
	line := r.split(g, byLine)[0]
	site := byFrame(line.fresh, func(stack evidence.Stack) (evidence.Frame, bool) {
		return stack[r.fresh().blameIndex(stack)], true
	})[0]
	use, _ := r.New.use(site.Heaviest)
	use.Site = r.fresh().blameIndex(site.Heaviest)
	return mechanism.Change{Use: use, Changes: r.Changes}
}

// changedLine finds the first line that the change touched and that fits, in the functions that ran.
func (r Regression) changedLine(samples []evidence.Sample, fits func(*syntax.Spot, int) bool) (evidence.Frame, bool) {
	seen := map[string]bool{}
	for _, s := range samples {
		for _, f := range s.Stack {
			if edited, _ := r.fresh().edit(f); seen[f.Func] || !edited {
				continue
			}
			seen[f.Func] = true
			spot, _ := r.New.spot(f)
			first, last := spot.Extent()
			for f.Line = first; f.Line <= last; f.Line++ {
				if r.fresh().isTouched(f) && fits(spot, f.Line) {
					return f, true
				}
			}
		}
	}
	return evidence.Frame{}, false
}

// minMechanismGrowth is the part of a function's growth that one mechanism must have, to be named for it.
const minMechanismGrowth = 0.3

// A attribution is the line that a growth is put down to, with the words for it.
type attribution struct {
	mechanism.Change
	mechanism.Advice
	name  string
	cause Cause
}

// grownMechanism names the mechanism that accounts for a growth, if one does.
func (r Regression) grownMechanism(g growth) (attribution, bool) {
	parts := r.split(g, byMechanism)
	if len(parts) == 0 || parts[0].amount() < minMechanismGrowth*g.amount() {
		return attribution{}, false
	}
	change := r.blame(parts[0])
	use, _ := r.New.use(change.Stack)
	m := mechanism.Of(use)
	v := attribution{Change: change, Advice: m.Advise(use), name: m.Name, cause: causeOf(m)}
	if use.Site != change.Site && m != mechanism.StackGrowth {
		// The cost lies in a function that did not change, so the call comes first.
		v.What = "it calls " + place(use.At()) + ", where " + v.What
		v.Remedy = change.AddedWork() + " Or, in " + use.At().Short() + ": " + v.Remedy
	}
	if shortcut, lost := change.LostShortcut(); lost {
		v.What, v.Remedy = shortcut.What+", and "+v.What, shortcut.Remedy+" Or: "+v.Remedy
	}
	return v, true
}

// joinedText ends a finding's figures, if they are of several functions.
func (g growth) joinedText() string {
	if len(g.joined) == 0 {
		return ""
	}
	return " The figures include " + strings.Join(g.joined, " and ") + ", whose cost fell."
}

// function is the name in a key that [revision.name] made.
func (g growth) function() string { return g.key[strings.LastIndex(g.key, " ")+1:] }
