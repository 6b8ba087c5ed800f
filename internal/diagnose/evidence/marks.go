package evidence

import (
	"fmt"
	"strings"
	"time"
)

// marks are what a stack means for a request, worked out once.
type marks struct {
	phase    phase
	own      bool
	side     bool // of a request that is not accounted for
	handlers []Frame

	peer    Part // whom it waits for, if its frames say
	pool    Pool
	syscall Part // what a system call here counts as

	// What it does with a socket that is not the client's.
	reads, writes, connects bool
	// inDialer says that a client started the goroutine to connect. Code of the user's in it is the same for all calls.
	inDialer bool
	// streams says that a wait here is for more of a reply, and not for a new one.
	streams bool
	// As the stack of a goroutine that wakes or starts another.
	cancels, makesRoom, startsDial bool

	gate *gate
	call *callState
}

// A gate is a line at which goroutines wait, whoever called it.
type gate struct {
	// wakes counts the requests that another let through, and relays those for which that one had waited here itself.
	wakes, relays int
	// last is what its latest wait turned out to be, for those that a timeout or the end of the trace cuts off.
	last     Part
	released time.Duration
}

// isQueue reports whether the gate is a pool: requests wait here, and later let others through. Where
// they share calls, that happens too, but seldom: only if one request needs two answers.
func (g *gate) isQueue() bool { return g.relays > 0 && 3*g.relays >= g.wakes }

func (r *requestTracker) marksOf(p *place) *marks {
	if p.marks != nil {
		return p.marks
	}
	s := p.stack
	m := &marks{
		phase: s.phase(), own: s.HasOwn(), side: s.isSideRequest(), handlers: s.handlers(),
		peer: s.peer(), pool: s.Pool(),
		cancels: s.Has("context.(*cancelCtx).cancel"), makesRoom: s.Has("runtime.chanrecv"),
		startsDial: s.Has("net/http.(*Transport).queueForDial"), inDialer: s.inDialer(),
		connects: s.opensDriver() && s.Has("time.Sleep"),
	}
	onSocket := s.Has("net.")
	if outbound := onSocket && m.peer != InClient && m.phase != betweenRequests; outbound {
		m.reads = s.Has("net.(*netFD).Read", "net.(*rawConn).Read")
		m.writes = s.Has("net.(*netFD).Write", "net.(*netFD).writeBuffers")
		m.connects = s.Has("syscall.Connect", "syscall.ConnectEx")
		m.peer = InDownstream
	}
	switch {
	case m.peer == InDownstream && (onSocket || s.Has("os/exec.", "os.(*Process).")):
		m.syscall = InDownstream
	case !onSocket && !s.Has("crypto/") && s.Has("os.", "syscall.", "golang.org/x/sys/"):
		m.syscall = InFiles
	}
	var line Frame
	if caller := s.Caller(); caller >= 0 {
		line = s[caller]
	}
	name := strings.ToLower(line.Short())
	m.streams = strings.Contains(name, "read") || strings.Contains(name, "recv")
	if r.gates[line] == nil {
		r.gates[line] = &gate{last: InOther}
	}
	m.gate, p.marks = r.gates[line], m
	return m
}

// callOf returns the record of the user's call that a place lies below.
func (r *requestTracker) callOf(p *place) *callState {
	m := r.marksOf(p)
	if m.call == nil {
		stack := p.stack.Calling()
		key := fmt.Sprint(stack)
		if r.callAt[key] == nil {
			r.callAt[key] = &callState{Call: Call{Stack: stack}}
			r.calls = append(r.calls, r.callAt[key])
		}
		m.call = r.callAt[key]
	}
	return m.call
}

// burstGap is the pause after which a call starts a new burst.
const burstGap = 10 * time.Millisecond

// A callState becomes a Call.
type callState struct {
	Call
	waiting int
	changed time.Duration // when waiting did
}

// add counts a goroutine in or out of the call's waiters.
func (c *callState) add(now time.Duration, waiters int) {
	if c.waiting > 0 {
		c.Busy += now - c.changed
		c.Time += time.Duration(c.waiting) * (now - c.changed)
	} else if c.Bursts == 0 || now-c.changed > burstGap {
		c.Bursts++
	}
	c.waiting, c.changed = c.waiting+waiters, now
	c.Peak = max(c.Peak, c.waiting)
}
