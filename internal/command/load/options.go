package load

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/contend/contend/internal/measure/judge"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

// Defaults.
const (
	DefaultDuration    = 10 * time.Second
	DefaultConnections = 10
	DefaultMaxRate     = 100_000

	// grownConnections is how many an open loop may take unless told.
	grownConnections = 1024
	maxConnections   = 50_000
	maxRate          = 10_000_000
)

// Options describe one run.
type Options struct {
	store.Destination
	traffic.Spec
	Dir  string   // where the user stands
	URLs []string // one, or two to compare; beside a file of targets, it replaces their scheme and host

	// Rates, if set, are a step each, and the first replaces Rate.
	Rates                   []float64
	Connections             []int
	Rate, MaxRate, Requests float64
	Duration, Warmup        time.Duration
	Threads                 int
	StartAt                 time.Time // at once if zero

	FindKnee bool
	SLO      SLO
	Pprof    []string // one for each of URLs, or none
	Metrics  string
	Policy   judge.Policy
	Seed     uint64
	Progress func(result.Event)
}

var secondURL = regexp.MustCompile(`,(https?://)`)

// pprofURLs takes two that a comma joins as well. For one service the last counts, as with any flag.
func (o *Options) pprofURLs() []string {
	urls := strings.Split(strings.Join(o.Pprof, "\n"), "\n")
	if len(o.URLs) == 2 {
		urls = strings.Split(secondURL.ReplaceAllString(strings.Join(urls, "\n"), "\n$1"), "\n")
	} else {
		urls = urls[len(urls)-1:]
	}
	return slices.DeleteFunc(urls, func(url string) bool { return url == "" })
}

func (o *Options) validate() error {
	comparing := len(o.URLs) == 2
	switch {
	case len(o.URLs) == 0 && o.Targets == "":
		return errors.New("name the service, as in 'contend load http://localhost:8080/'; there is no default")
	case len(o.URLs) > 2:
		return errors.New("give one URL, or two to compare; a mix of requests goes in --targets")
	case slices.ContainsFunc(o.Connections, func(c int) bool { return c < 1 || c > maxConnections }):
		return errors.New("-c takes numbers from 1 to 50k")
	case slices.Max(append([]float64{o.Rate, o.MaxRate}, o.Rates...)) > maxRate:
		return errors.New("a rate can be 10M at most")
	case o.Requests != float64(int64(o.Requests)):
		return errors.New("-n takes a whole number")
	case o.Threads < 0:
		return errors.New("-t cannot be negative")
	case (o.FindKnee || comparing) && o.Requests > 0:
		return errors.New("--find-knee and a comparison choose their own steps; leave out -n")
	case o.FindKnee && (len(o.Connections) > 1 || len(o.Rates) > 1):
		return errors.New("--find-knee chooses its own steps; give -c and --rate one number each")
	case comparing && (o.FindKnee || o.Metrics != ""):
		return errors.New("--find-knee and --metrics are for one URL")
	case comparing && len(o.Pprof) != 0 && len(o.Pprof) != len(o.URLs):
		return errors.New("to explain a difference between two URLs, give --pprof twice, in their order")
	case len(o.Rates) > 1 && len(o.Connections) > 1:
		return errors.New("a run steps through rates or through connections; give --rate or -c one number")
	case o.MaxRate > 0 && !o.FindKnee:
		return errors.New("--max-rate bounds --find-knee; for a steady rate, use --rate")
	}
	return cmp.Or(o.validateShard(), o.checkNotLate(), o.CheckFree())
}

// plan is a step with the given connections, or with zero the default.
func (o *Options) plan(connections int, rate float64, duration time.Duration) traffic.Plan {
	p := traffic.Plan{
		Connections: cmp.Or(connections, DefaultConnections), Rate: rate, Duration: duration,
		Grace: min(o.Timeout, time.Second),
	}
	if connections == 0 {
		p.Grow = grownConnections
	}
	return p
}

// connections is the first number given to -c, or zero.
func (o *Options) connections() int {
	if len(o.Connections) == 0 {
		return 0
	}
	return o.Connections[0]
}
