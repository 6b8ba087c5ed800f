package traffic

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// A server may close a kept connection at any time, and that is no error. But a
// request that it read and then dropped is one, so sending again whatever got no
// answer, as net/http does, would hide crashes. Three things tell them apart:
//
//   - A connection that has been idle is looked at before it is used.
//   - A request goes out again at once if the server cannot have seen it.
//   - Some servers close after a certain number of answers without saying so, and
//     a quick request crosses that close. It looks like a dropped one, so it is in
//     doubt until a new connection has got as far, and has been given time to close.
const (
	closeWait = 10 * time.Millisecond
	// A habit of closing later than this costs few errors, and would keep a real one in doubt for long.
	maxGuess = 1000
	refuted  = -1
)

// What a look at a socket shows.
type input int

const (
	nothing input = iota
	ended
	something // or it cannot be told
)

// A closingHabit is after how many answers a server closes a connection unannounced.
type closingHabit struct {
	guess     atomic.Int64 // zero if there has been no reason for one
	confirmed atomic.Bool
	wait      time.Duration // for such a close
}

// A doubt is whether a request was dropped, or only crossed the close of its connection.
type doubt struct {
	habit   *closingHabit
	answers int64 // on that connection
}

func (d *doubt) crossed() bool { return d.habit.confirmed.Load() && d.habit.guess.Load() == d.answers }
func (d *doubt) dropped() bool { return d.habit.guess.Load() != d.answers }

// usable reports whether the server still has the connection open.
func (c *conn) usable() bool {
	habit, idle := &c.origin.habit, time.Since(c.idleSince)
	if c.answers == 0 || c.answers != habit.guess.Load() {
		// Looking costs a system call, which a busy connection is spared. Input may be only a TLS session ticket.
		return idle < lookAfter || peek(c.socket.conn) == nothing || c.staysSilent(0)
	}
	open := c.staysSilent(habit.wait - idle)
	switch {
	case open && !habit.confirmed.Load():
		habit.guess.Store(refuted)
	case !open && idle < habit.wait && c.guessAtDial == c.answers:
		// A timeout or a crash would not have closed this one just now.
		habit.confirmed.Store(true)
	}
	return open
}

func (c *conn) staysSilent(wait time.Duration) bool {
	_ = c.SetReadDeadline(time.Now().Add(max(wait, 100*time.Microsecond))) // if it fails, so does Peek
	_, err := c.in.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// wasClosed is asked when not a byte of an answer came. It reports whether the
// server had closed a kept connection before the request could reach it.
func (c *conn) wasClosed(err error) (surely bool, maybe *doubt) {
	if c.answers == 0 || kindOf(err) != Reset {
		return false, nil
	}
	// The end of the stream acknowledges all that the server had received by then.
	surely = c.writeErr != nil || errors.Is(err, io.EOF) && c.upload == nil && c.socket.hasUnacknowledged()
	habit := &c.origin.habit
	if c.answers <= maxGuess {
		habit.guess.CompareAndSwap(0, c.answers)
	}
	if surely || habit.guess.Load() != c.answers {
		return surely, nil
	}
	return false, &doubt{habit, c.answers}
}
