package search

// reachEnds extends what is covered towards both ends of the line, as far as the cost can be measured.
func (s *State) reachEnds() (Request, bool) {
	ask := func(p Pair) (Request, bool) {
		r := Request{Pair: p, Urgency: ofEnds}
		// An end that is broken takes several tries, which need no verdict.
		if p != (Pair{0, s.last()}) {
			r.Margin = s.gridMargin()
		}
		return r, p.From < p.To && !s.tried(p)
	}
	covered, begun := s.Covered()
	if !begun {
		return ask(s.firstPair())
	}
	if r, ok := ask(Pair{s.towards(0, covered.From), covered.From}); ok {
		return r, true
	}
	return ask(Pair{covered.To, s.towards(s.last(), covered.To)})
}

// firstPair is the widest that may work.
func (s *State) firstPair() Pair {
	first, last := 0, s.last()
	switch {
	case s.Broken[first] && s.Broken[last]:
		return Pair{s.towards(first, last/2), s.towards(last, last/2)}
	case s.Broken[first]:
		return Pair{s.towards(first, last), last}
	}
	return Pair{first, s.towards(last, first)}
}

// towards picks the next commit to try between an end of the line and a commit that works. It returns
// the latter if none is left. Two broken commits in a row are taken for a sign that all beyond them are
// broken too, as before a benchmark was written. One alone is stepped over.
func (s *State) towards(end, works int) int {
	outward := 1
	if end < works {
		outward = -1
	}
	at := works
	for at != end && !s.Broken[at] {
		at += outward
	}
	switch beyond := at + outward; {
	case !s.Broken[at]:
		return end
	case at == works:
		return works
	case at == end:
		return at - outward
	case !s.Broken[beyond]:
		return beyond
	case at-outward == works:
		return works
	}
	return (at + works) / 2
}
