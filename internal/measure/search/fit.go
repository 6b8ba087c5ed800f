package search

import (
	"math"
	"slices"
)

const (
	// exactError stands in for that of an exact comparison, which would divide by zero.
	exactError = 1e-4
	// ridge is the precision of a prior so wide that it matters only where nothing was measured.
	ridge = 0.1
	// unknownError is exceeded only by a commit that no chain of comparisons ties to the others.
	unknownError = 1

	// Comparisons contradict each other if one lies disputeZ standard errors from what the others say.
	disputeZ = 3
	// Those at fault are then trusted so little that it lies doubtZ from it.
	doubtZ      = 1.5
	maxDisputes = 12
)

// A table holds the normal equations of least squares, with their right side as the last column.
type table [][]float64

// sweep takes an unknown into the regression, or out of it again. The last column then has the
// estimates of those that are in, and the others their covariance.
func (t table) sweep(k int) {
	pivot := t[k][k]
	for j := range t[k] {
		t[k][j] /= pivot
	}
	for i, row := range t {
		factor := row[k]
		if i == k || factor == 0 {
			continue
		}
		for j, value := range t[k] {
			row[j] -= factor * value
		}
		row[k] = -factor / pivot
	}
	t[k][k] = 1 / pivot
}

func (t table) clone() table {
	copied := slices.Clone(t)
	for i, row := range copied {
		copied[i] = slices.Clone(row)
	}
	return copied
}

// A fit is the change in each gap by least squares, which assumes nothing of where steps lie.
type fit struct {
	nodes []int // the commits that were compared, in order
	// normal is as the comparisons give it, and solved has every gap swept in.
	normal, solved table
	// sums[i][j] is the covariance of the levels of nodes i and j.
	sums   table
	levels []float64
	exact  bool // no comparison has any error
}

// A link is a comparison as the fit uses it: between two nodes, and with the error that it is granted.
type link struct {
	from, to int
	Estimate
}

func newFit(seen []Observation) *fit {
	seen = slices.DeleteFunc(slices.Clone(seen), func(o Observation) bool { return !o.informs() })
	f := &fit{exact: true}
	for _, o := range seen {
		f.nodes, f.exact = append(f.nodes, o.From, o.To), f.exact && o.Error == 0
	}
	slices.Sort(f.nodes)
	f.nodes = slices.Compact(f.nodes)
	links := make([]link, len(seen))
	for i, o := range seen {
		links[i] = link{f.node(o.From), f.node(o.To), Estimate{o.Change, max(o.Error, exactError)}}
	}
	f.solve(links)
	for disputes := 0; disputes < maxDisputes && f.doubt(links); disputes++ {
		f.solve(links)
		f.exact = false
	}
	return f
}

func (f *fit) node(commit int) int {
	at, _ := slices.BinarySearch(f.nodes, commit)
	return at
}

func (f *fit) solve(links []link) {
	gaps := max(len(f.nodes)-1, 0)
	f.normal = make(table, gaps)
	for i := range f.normal {
		f.normal[i] = make([]float64, gaps+1)
		f.normal[i][i] = ridge
	}
	for _, l := range links {
		precision := 1 / (l.Error * l.Error)
		for _, row := range f.normal[l.from:l.to] {
			for j := l.from; j < l.to; j++ {
				row[j] += precision
			}
			row[gaps] += precision * l.Change
		}
	}
	f.solved = f.normal.clone()
	for k := range gaps {
		f.solved.sweep(k)
	}

	f.levels, f.sums = make([]float64, gaps+1), table{make([]float64, gaps+1)}
	for i, row := range f.solved {
		f.levels[i+1] = f.levels[i] + row[gaps]
		sums, across := make([]float64, gaps+1), 0.0
		for j := range gaps {
			across += row[j]
			sums[j+1] = f.sums[i][j+1] + across
		}
		f.sums = append(f.sums, sums)
	}
}

// between is the change from one node to another.
func (f *fit) between(from, to int) Estimate {
	variance := f.sums[to][to] - 2*f.sums[from][to] + f.sums[from][from]
	return Estimate{f.levels[to] - f.levels[from], math.Sqrt(max(variance, 0))}
}

// combine adds up a share of each gap's change.
func (f *fit) combine(shares []float64) Estimate {
	var change, variance float64
	for i, row := range f.solved {
		change += shares[i] * row[len(shares)]
		for j, share := range shares {
			variance += shares[i] * share * row[j]
		}
	}
	return Estimate{change, math.Sqrt(max(variance, 0))}
}

// doubt widens the errors of the comparisons that fit worst, and reports whether any fit badly.
// All of a ring of comparisons fit equally badly, since there is no telling which one is wrong.
func (f *fit) doubt(links []link) bool {
	misfits, worst := make([]float64, len(links)), 0.0
	for i, l := range links {
		fitted := f.between(l.from, l.to)
		// What is left of its variance is zero if no other comparison has a say.
		if left := l.Error*l.Error - fitted.Error*fitted.Error; left > l.Error*l.Error*1e-4 {
			misfits[i] = math.Abs(l.Change-fitted.Change) / math.Sqrt(left)
		}
		worst = max(worst, misfits[i])
	}
	if worst <= disputeZ {
		return false
	}
	for i, misfit := range misfits {
		if misfit > 0.9*worst {
			links[i].Error *= misfit / doubtZ
		}
	}
	return true
}
