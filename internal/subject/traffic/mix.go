package traffic

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const (
	maxWeight = 1_000_000 // of all targets together
	maxGroups = 32        // each has histograms of its own
)

// A Mix is the order in which targets are sent.
type Mix struct {
	// Groups name what is reported apart: each method and path, up to a limit.
	Groups []string
	// Routes name the same groups without their scheme and host, as in "GET /items/7".
	Routes  []string
	groupOf []int
	order   []int32
}

// NewMix spreads each target evenly, in proportion to its weight.
func NewMix(targets []Target) (*Mix, error) {
	type turn struct {
		at     float64
		target int32
	}
	m := &Mix{}
	var turns []turn
	for i, t := range targets {
		weight := max(t.Weight, 1)
		if weight > maxWeight-len(turns) {
			return nil, fmt.Errorf("the targets' weights add up to more than %d", maxWeight)
		}
		for k := range weight {
			turns = append(turns, turn{(float64(k) + 0.5) / float64(weight), int32(i)})
		}
		name, route := t.Method+" "+Shown(t.URL), t.Method+" "+cmp.Or(Shown(&url.URL{Path: t.URL.Path}), "/")
		if strings.HasPrefix(t.URL.Scheme, "grpc") {
			name = strings.TrimPrefix(t.URL.Path, "/")
			route = name
		}
		if !slices.Contains(m.Groups, name) && len(m.Groups) >= maxGroups {
			name, route = "all others", "all others"
		}
		if !slices.Contains(m.Groups, name) {
			m.Groups, m.Routes = append(m.Groups, name), append(m.Routes, route)
		}
		m.groupOf = append(m.groupOf, slices.Index(m.Groups, name))
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	for _, t := range turns {
		m.order = append(m.order, t.target)
	}
	return m, nil
}

func (m *Mix) pick(number int64) int { return int(m.order[number%int64(len(m.order))]) }
