package traffic

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/subject/traffic/template"
)

const (
	maxWeight = 1_000_000 // of all targets together
	maxGroups = 32        // each has histograms of its own
	// fewIDs in one route are reported apart. They may have been chosen to differ, as /sleep/10 and /sleep/100 do.
	fewIDs = 4
)

// A Mix is the order in which targets are sent.
type Mix struct {
	// Groups name what is reported apart: each method and route, up to a limit.
	Groups []string
	// Routes name the same groups without their scheme and host, as in "GET /items/7".
	Routes  []string
	groupOf []int
	order   []turn
}

// A turn is a place in the order: the nth of a target's weight.
type turn struct{ target, nth, weight int32 }

func (t turn) at() float64 { return (float64(t.nth) + 0.5) / float64(t.weight) }

// NewMix spreads each target evenly, in proportion to its weight.
func NewMix(targets []Target) (*Mix, error) {
	m := &Mix{}
	for i, t := range targets {
		weight := max(t.Weight, 1)
		if weight > maxWeight-len(m.order) {
			return nil, fmt.Errorf("the targets' weights add up to more than %d", maxWeight)
		}
		for nth := range weight {
			m.order = append(m.order, turn{int32(i), int32(nth), int32(weight)})
		}
	}
	slices.SortStableFunc(m.order, func(a, b turn) int { return cmp.Compare(a.at(), b.at()) })
	for _, g := range groupsOf(targets) {
		if !slices.Contains(m.Groups, g.name) && len(m.Groups) >= maxGroups {
			g = group{"all others", "all others"}
		}
		if !slices.Contains(m.Groups, g.name) {
			m.Groups, m.Routes = append(m.Groups, g.name), append(m.Routes, g.route)
		}
		m.groupOf = append(m.groupOf, slices.Index(m.Groups, g.name))
	}
	return m, nil
}

// pick says what the request with a number is.
func (m *Mix) pick(number int64) Request {
	round, t := number/int64(len(m.order)), m.order[number%int64(len(m.order))]
	return Request{int(t.target), template.Draw{Number: number, Turn: round*int64(t.weight) + int64(t.nth)}}
}

type group struct{ name, route string }

// groupsOf names each target's group. Paths that differ only in their ids are one route.
func groupsOf(targets []Target) []group {
	exact, general := make([]group, len(targets)), make([]group, len(targets))
	members, seen := map[group]int{}, map[group]bool{}
	for i, t := range targets {
		path := Shown(&url.URL{Path: t.URL.Path})
		exact[i], general[i] = t.group(path), t.group(withoutIDs(path))
		if !seen[exact[i]] {
			seen[exact[i]] = true
			members[general[i]]++
		}
	}
	for i := range targets {
		if members[general[i]] > fewIDs {
			exact[i] = general[i]
		}
	}
	return exact
}

func (t Target) group(path string) group {
	switch {
	case t.Name != "":
		return group{t.Name, t.Name}
	case t.isGRPC():
		return group{strings.TrimPrefix(path, "/"), strings.TrimPrefix(path, "/")}
	}
	origin := Shown(&url.URL{Scheme: t.URL.Scheme, Host: t.URL.Host})
	return group{t.Method + " " + origin + path, t.Method + " " + cmp.Or(path, "/")}
}

// idPattern matches a number, a UUID or a hash, or a name with a number in it that is longer than a version's.
var idPattern = regexp.MustCompile(`^(?:\d+|[\da-fA-F-]{16,}|[\w-]*(?:[_-]\d|\d\d)[\w-]*|[\w-]{8,}\d[\w-]{8,})(\.\w+)?$`)

func withoutIDs(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, "0123456789") {
			segments[i] = idPattern.ReplaceAllString(segment, "{id}$1")
		}
	}
	return strings.Join(segments, "/")
}
