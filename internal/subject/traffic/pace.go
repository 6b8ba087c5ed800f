package traffic

import (
	"context"
	"math"
	"time"
)

// phase is how far into each of its intervals this part has its turn.
func (p Plan) phase() float64 { return float64(p.Part) / float64(max(p.Parts, 1)) }

// request numbers a request of this run among those of all runs and parts.
func (r *run) request(number int64) Request {
	request := r.Mix.pick((r.sent+number)*max(r.Parts, 1) + r.Part)
	request.Series = r.series
	return request
}

func (p Plan) due(number int64) time.Duration {
	intervals := float64(number)
	if p.Dither {
		_, offset := math.Modf(intervals * math.Phi)
		intervals += offset
	}
	return time.Duration((intervals + p.phase()) * 1e9 / p.Rate)
}

// count is how many requests fall due in all.
func (p Plan) count() int64 {
	count := int64(math.MaxInt64)
	if p.Duration > 0 {
		count = int64(math.Ceil(p.Rate*p.Duration.Seconds() - p.phase() - 1e-9))
	}
	if p.Requests > 0 {
		count = min(count, p.Requests)
	}
	return count
}

// pace hands each request to a free worker when it is due. The backlog is no
// queue but the distance between a counter and the clock, so it takes no memory.
func (r *run) pace(ctx context.Context) {
	numbers := make(chan int64)
	defer close(numbers)
	serve := func(w *worker, number int64) { w.send(ctx, number, r.due(number), time.Since(r.start)) }
	await := func(w *worker) {
		for number := range numbers {
			serve(w, number)
		}
	}
	for i := range r.Connections {
		r.startWorker(ctx, i, await)
	}
	sending := ctx
	if r.Duration > 0 {
		var cancel context.CancelFunc
		sending, cancel = context.WithDeadline(ctx, r.start.Add(r.Duration+r.Grace))
		defer cancel()
	}
	alarm := &alarm{}
	if !r.Simulated {
		alarm = newAlarm()
	}
	defer alarm.close()

	number, count := int64(0), r.count()
	for ; number < count && sending.Err() == nil; number++ {
		if !alarm.sleepUntil(sending, r.start.Add(r.due(number))) {
			break
		}
		select {
		case numbers <- number:
			continue
		default:
		}
		// The first workers may just not have started yet.
		if started := len(r.stop); started < r.Grow && number >= int64(r.Connections) {
			first := number
			r.startWorker(ctx, started, func(w *worker) { serve(w, first); await(w) })
			continue
		}
		select {
		case numbers <- number:
		case <-sending.Done():
			number--
		}
	}
	// What was due and never sent has waited at least this long.
	for now := time.Since(r.start); number < count && r.due(number) < now; number++ {
		failure := Unsent
		if ctx.Err() != nil {
			failure = Unfinished
		}
		e := entry{Outcome: Outcome{Failure: failure}, at: now, latency: now - r.due(number)}
		e.group = r.Mix.groupOf[r.request(number).Target]
		r.recorder.stripeFor(0).record(&e)
	}
	r.next.Store(number)
}

// sleepUntil reports false if ctx ends first.
func (a *alarm) sleepUntil(ctx context.Context, when time.Time) bool {
	// The precise sleep cannot be interrupted, so it is kept short.
	const longest = 20 * time.Millisecond
	for left := time.Until(when); left > 0; left = time.Until(when) {
		if ctx.Err() != nil {
			return false
		}
		a.sleep(min(left, longest))
	}
	return true
}
