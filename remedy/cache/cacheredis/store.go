package cacheredis

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// One Redis key holds first the lock and then the value. So each step is atomic
// in a cluster too, and deleting a value also disowns a load in flight.
const (
	lockMark  = "lock:"
	valueMark = "value:"
)

// downPause is how long Redis is left alone after it has failed to answer.
const downPause = time.Second

var errDown = errors.New("redis is down")

var getOrLockScript = redis.NewScript(`
if redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", ARGV[2]) then return ARGV[1] end
return redis.call("GET", KEYS[1])`)

var replaceOwnScript = redis.NewScript(`
if redis.call("GET", KEYS[1]) ~= ARGV[1] then return "lost" end
if ARGV[2] == "" then redis.call("DEL", KEYS[1]) else redis.call("SET", KEYS[1], ARGV[2], "PX", ARGV[3]) end
return "done"`)

type lock struct {
	key, token string
	ttl        time.Duration
}

func newLock(key string, ttl time.Duration) lock { return lock{key, lockMark + rand.Text(), ttl} }

type store struct {
	client   redis.Cmdable
	timeout  time.Duration
	report   func(error)
	failedAt atomic.Pointer[time.Time]
}

// getOrLock returns the key's content, which is own's token if the lock was free.
func (s *store) getOrLock(ctx context.Context, own lock) (string, error) {
	if at := s.failedAt.Load(); at != nil && time.Since(*at) < downPause {
		return "", errDown
	}
	return s.call(ctx, func(ctx context.Context) (string, error) {
		// A plain read comes first, since it works even when Redis refuses writes.
		if content, err := s.client.Get(ctx, own.key).Result(); !errors.Is(err, redis.Nil) {
			return content, err
		}
		return getOrLockScript.Run(ctx, s.client, []string{own.key}, own.token, own.ttl.Milliseconds()).Text()
	})
}

// replace sets the key's content if own still holds it. No content deletes the key.
func (s *store) replace(ctx context.Context, own lock, content string, ttl time.Duration) {
	_, _ = s.call(ctx, func(ctx context.Context) (string, error) { // call reports it, and the lock will expire
		return replaceOwnScript.Run(ctx, s.client, []string{own.key}, own.token, content, max(ttl.Milliseconds(), 1)).Text()
	})
}

// keep renews a lock until ctx ends or stop is called.
func (s *store) keep(ctx context.Context, own lock) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		ticker := time.NewTicker(own.ttl / 3)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				s.replace(ctx, own, own.token, own.ttl)
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// call runs a command to its end even if ctx is canceled, so that a lock is not
// taken unawares. It keeps the timeout itself: by default go-redis ignores deadlines.
func (s *store) call(ctx context.Context, command func(context.Context) (string, error)) (reply string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.timeout)
	defer cancel()
	type answer struct {
		reply string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		reply, err := command(ctx)
		answered <- answer{reply, err}
	}()
	select {
	case a := <-answered:
		reply, err = a.reply, a.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		var refusal redis.Error
		if !errors.As(err, &refusal) {
			s.failedAt.Store(new(time.Now()))
		}
		s.report(err)
	}
	return reply, err
}
