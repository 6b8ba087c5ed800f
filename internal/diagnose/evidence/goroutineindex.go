package evidence

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"golang.org/x/exp/trace"
)

const (
	// rolesPerGroup is how many of a group's goroutines are followed one by one.
	rolesPerGroup = 16
	// creatorDepth keeps recursion from making a group of every goroutine.
	creatorDepth = 4
)

// A goroutineIndex sorts a trace's goroutines into groups and roles, whose number does
// not grow with the length of the trace.
type goroutineIndex struct {
	scope   Scope
	placeOf map[trace.Stack]*place // for one generation
	places  map[string]*place      // by program counters
	groups  map[groupKey]*groupState
	order   []*groupState
	// serves says that a stack of an HTTP or gRPC server has been seen.
	serves bool
}

// A place is a stack, converted once.
type place struct {
	id         int
	stack      Stack
	instrument bool
	creator    [creatorDepth]Frame

	reason string
	wait   State // for that reason

	marks *marks // nil until a request needs them
}

type groupKey struct {
	entry   string
	serves  bool // the trace itself, on a goroutine like those of other requests
	creator [creatorDepth]Frame
}

// A groupState becomes a Group, and a role an Actor.
type groupState struct {
	Group
	roles            []*role
	runnable         int
	system, collects bool
}

type role struct {
	group             *groupState
	index             int // among the actors
	taken             bool
	running, runnable time.Duration
	waits             map[waitKey]*Wait
	cpu, yields       map[*place]float64
}

type waitKey struct {
	state       State
	at, wokenAt *place
	waker       *role
}

func newGoroutineIndex(sc Scope) goroutineIndex {
	return goroutineIndex{
		scope: sc, placeOf: map[trace.Stack]*place{}, places: map[string]*place{}, groups: map[groupKey]*groupState{},
	}
}

func (c *goroutineIndex) place(s trace.Stack) *place {
	if p := c.placeOf[s]; p != nil {
		return p
	}
	var key []byte
	for f := range s.Frames() {
		key = binary.AppendUvarint(binary.AppendUvarint(key, f.PC), f.Line)
	}
	p := c.places[string(key)]
	if p == nil {
		p = &place{id: len(c.places)}
		for f := range s.Frames() {
			p.stack = p.stack.push(c.scope.Frame(f.Func, f.File, int(f.Line)))
		}
		p.instrument = p.stack.Instrument()
		c.serves = c.serves || p.stack.phase() != unknownPhase
		copy(p.creator[:], p.stack)
		c.places[string(key)] = p
	}
	c.placeOf[s] = p
	return p
}

func (p *place) state(reason string) State {
	if p.wait == "" || p.reason != reason {
		p.reason, p.wait = reason, StateOf(reason, p.stack)
	}
	if p.wait == Runnable { // preempted for a scan of its stack
		return Collecting
	}
	return p.wait
}

// join gives a goroutine the first free role of its group. A pipeline that is
// built anew for each operation so gets the same roles every time.
func (c *goroutineIndex) join(at, creator *place, counts bool) *role {
	entry := at.stack.Entry()
	key := groupKey{entry: entry.Func, serves: at.stack.Has("net/http/pprof.")}
	if creator != nil {
		key.creator = creator.creator
	}
	t := c.groups[key]
	if t == nil {
		t = &groupState{
			Group: Group{Entry: entry}, collects: HasPrefix(entry.Func, "runtime.gcBgMarkWorker", "runtime.bgsweep"),
		}
		ofRuntime := HasPrefix(entry.Func, "runtime.", "runtime/", "os/signal.", "testing/internal/")
		t.system = key.serves || ofRuntime && entry.Func != "runtime.main" && entry.Func != "runtime.corostart"
		if creator != nil {
			t.Creator = creator.stack
		}
		c.groups[key], c.order = t, append(c.order, t)
	}
	if counts {
		t.Created++
	}
	slot := slices.IndexFunc(t.roles, func(r *role) bool { return !r.taken })
	if slot < 0 {
		slot = len(t.roles)
		t.roles = append(t.roles, &role{
			group: t, waits: map[waitKey]*Wait{}, cpu: map[*place]float64{}, yields: map[*place]float64{},
		})
	}
	t.roles[slot].taken = slot < rolesPerGroup
	return t.roles[slot]
}

func (r *role) vacate() {
	if r != nil {
		r.taken = false
	}
}

func (r *role) waited(key waitKey, spent time.Duration) *Wait {
	w := r.waits[key]
	if w == nil {
		w = &Wait{State: key.state, Stack: key.at.stack}
		r.waits[key] = w
	}
	w.Time += spent
	w.Count++
	return w
}

// export leaves out the runtime's own goroutines.
func (c *goroutineIndex) export() (groups []Group, actors []Actor) {
	own := slices.DeleteFunc(slices.Clone(c.order), func(t *groupState) bool { return t.system })
	var roles []*role
	for i, t := range own {
		groups = append(groups, t.Group)
		for slot, r := range t.roles {
			r.index, roles = len(actors), append(roles, r)
			actors = append(actors, Actor{
				Group: i, Many: slot == rolesPerGroup, Running: r.running, Runnable: r.runnable,
				CPU: spread(r.cpu, r.running), Yields: spread(r.yields, 0),
			})
		}
	}
	for i, r := range roles {
		for key, w := range r.waits {
			w.Waker = NoActor
			if key.waker != nil && !key.waker.group.system {
				w.Waker, w.WokenAt = key.waker.index, key.wokenAt.stack
			}
			if !key.at.instrument {
				actors[i].Waits = append(actors[i].Waits, *w)
			}
		}
		slices.SortFunc(actors[i].Waits, func(a, b Wait) int {
			return cmp.Or(cmp.Compare(b.Time, a.Time), a.Waker-b.Waker)
		})
	}
	return groups, actors
}

// spread turns counts into samples whose values add up to total.
func spread(counts map[*place]float64, total time.Duration) (samples []Sample) {
	var all float64
	for _, count := range counts {
		all += count
	}
	for _, at := range slices.SortedFunc(maps.Keys(counts), func(a, b *place) int { return a.id - b.id }) {
		samples = append(samples, Sample{Stack: at.stack, Count: counts[at], Value: float64(total) * counts[at] / all})
	}
	return samples
}
