package traffic

import (
	"context"
	"time"
)

// failurePause keeps a closed loop from spinning on a server that is down.
const failurePause = 10 * time.Millisecond

// A worker drives one client.
type worker struct {
	*run
	client Client
	stripe *stripe
	free   time.Duration // since when

	inDoubt *attempt // not counted yet
}

// An attempt is a request that has been sent.
type attempt struct {
	number int64
	entry
}

func (r *run) startWorker(ctx context.Context, i int, work func(*worker)) {
	w := &worker{run: r, client: r.client(i), stripe: r.recorder.stripeFor(i)}
	r.stop = append(r.stop, context.AfterFunc(ctx, w.client.Close))
	r.workers.Go(func() {
		work(w)
		w.settleDoubt(ctx)
		if w.inDoubt != nil {
			w.stripe.record(&w.inDoubt.entry)
		}
	})
}

func (w *worker) loop(ctx context.Context) {
	for now := time.Since(w.start); ctx.Err() == nil && (w.Duration == 0 || now < w.Duration); now = w.free {
		number := w.next.Add(1) - 1
		if w.Requests > 0 && number >= w.Requests {
			w.next.Add(-1)
			return
		}
		if unanswered := w.send(ctx, number, now, now); unanswered {
			time.Sleep(failurePause)
			w.free = time.Since(w.start)
		}
	}
}

// send sends a request and counts it.
func (w *worker) send(ctx context.Context, number int64, due, now time.Duration) (unanswered bool) {
	e := w.try(ctx, number, due, now)
	if e.doubt != nil && w.inDoubt == nil {
		w.inDoubt = &attempt{number, e}
		return false
	}
	w.stripe.record(&e)
	w.settleDoubt(ctx)
	return e.Failure != "" && e.Status == ""
}

// settleDoubt counts a request that the server dropped, and sends one that it never saw.
func (w *worker) settleDoubt(ctx context.Context) {
	switch a := w.inDoubt; {
	case a == nil:
	case a.doubt.crossed() && ctx.Err() == nil:
		// The time that it was held back is not the server's.
		now := time.Since(w.start)
		w.inDoubt = nil
		w.stripe.record(new(w.try(ctx, a.number, now, now)))
	case a.doubt.dropped():
		w.inDoubt = nil
		w.stripe.record(&a.entry)
	}
}

// try sends a request and times it.
func (w *worker) try(ctx context.Context, number int64, due, now time.Duration) entry {
	request := w.request(number)
	// Waiting for a connection to come free is the server's doing, and the rest ours.
	e := entry{
		Outcome: w.client.Do(ctx, request, w.start.Add(now+w.Timeout)),
		group:   w.Mix.groupOf[request.Target], paced: w.Rate > 0,
		late: now - max(due, w.free), queued: w.free > due+time.Millisecond,
	}
	if e.Failure != "" && ctx.Err() != nil {
		e.Outcome = Outcome{Failure: Unfinished}
	}
	w.free = time.Since(w.start)
	e.at, e.latency = w.free, w.free-due
	if !e.Ended.IsZero() {
		e.latency = e.Ended.Sub(w.start) - due
	}
	if !e.FirstByte.IsZero() {
		e.firstByte = e.FirstByte.Sub(w.start) - due
	}
	return e
}
