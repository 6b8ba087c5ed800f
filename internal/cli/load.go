package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/command/load"
	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/run/result"
)

const loadHelp = `Load sends requests to an HTTP or gRPC service, and accounts for every one.
With --rate each is timed from when it was due; without, each connection waits
for its answer before it sends again. The short flags are those of wrk and wrk2.

With --shard, the rate, -n and -c are the totals of all shards; 'contend report'
merges them.

Two URLs are compared in interleaved slices. Send load only to what is yours.

Exit status: 1 if --slo is missed or the second URL is worse; 2 if every request failed.`

const loadExamples = `  contend load http://localhost:8080/ -R 2k -d30s --slo p99=100ms,errors=1%
  contend load 'http://localhost:8080/items/{{rand 1 5000}}' --template -R 100..1k --reject-body '"error"'
  contend load http://localhost:8080/ --find-knee --pprof http://localhost:6060
  contend load http://localhost:8080/ http://localhost:8081/ -c 2,32
  contend load grpc://localhost:9090 --call shop.Cart/Get --body '{"id": 7}'`

func (a *app) loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "load URL [URL]",
		Short:   "Drive a service, find its knee, and say why it is there",
		Long:    loadHelp,
		Example: loadExamples,
	}
	var opts load.Options
	flags := cmd.Flags()
	paceFlags(flags, &opts)
	requests := addTrafficFlags(flags, &opts.Spec, nil)
	thresholdFlag(flags, &opts.Policy)
	seedFlag(flags, &opts.Seed, "templates, and the order of a comparison")
	shardFlag(flags, &opts.Destination)
	flags.Var(newParsed(&opts.StartAt, "time", "", parseInstant), "start-at",
		"wait until this time, in RFC 3339 or seconds since 1970")
	outFlag(flags, &opts.Destination)
	output := outputFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opts.Dir, err = os.Getwd(); err != nil {
			return err
		}
		if len(args) > 1 {
			if err := applyConfig(flags, &opts.Policy, onlyThreshold); err != nil {
				return err
			}
			opts.Policy.Benchmarks = nil // a service is no benchmark
		}
		if err := a.initRunRecord(cmd, &opts.Destination); err != nil {
			return err
		}
		if err := requests.complete(&opts.Record); err != nil {
			return err
		}
		opts.URLs, opts.Progress = args, a.bar.update
		res, err := load.Run(cmd.Context(), opts)
		if res != nil {
			warnOfUnmatchedRules(&res.Header, opts.Policy, res.Comparisons, nil)
		}
		return finish(a, res, err, *output, render.Load)
	}
	return cmd
}

func paceFlags(flags *pflag.FlagSet, opts *load.Options) {
	flags.VarP(newParsed(&opts.Connections, "list", "", parseCounts), "connections", "c",
		"connections; a list is a sweep (default 10, or with a rate as needed)")
	flags.VarP(newParsed(&opts.Duration, "duration", "", parseSeconds), "duration", "d",
		"length of a step (default 10s), or of a comparison at one load (30s)")
	flags.VarP(newParsed(&opts.Requests, "count", "", parseAmount), "requests", "n", "stop after this many")
	flags.VarP(newParsed(&opts.Rates, "list", "", parseRates), "rate", "R",
		"requests a second, in an open loop; 100,200,400 and 100..1k run in steps")
	flags.Var(newParsed(&opts.Warmup, "duration", "", parseWarmup), "warmup",
		"send load for this long before measuring")
	flags.IntVarP(&opts.Threads, "threads", "t", 0, "CPUs for the generator (default all)")
	flags.BoolVar(&opts.FindKnee, "find-knee", false, "search for the highest rate that the service sustains")
	flags.Var(newParsed(&opts.MaxRate, "count", "", parseRate), "max-rate",
		"the highest rate that the search may try (default 100k)")
	flags.Var(newParsed(&opts.SLO, "limits", "", load.ParseSLO), "slo",
		"as in p99=100ms,errors=1%; a gate, or the bounds of the knee")
	flags.StringArrayVar(&opts.Pprof, "pprof", nil,
		"explain the server at this `URL` while it is under load; for two URLs, give it twice")
	flags.StringVar(&opts.Metrics, "metrics", "", "add the Prometheus metrics at this `URL` to the timeline")
	flags.BoolP("latency", "L", false, "") // wrk needs it to print percentiles
	cobra.CheckErr(flags.MarkHidden("latency"))
}

// parseAmount takes wrk's suffixes, as in 2k.
func parseAmount(text string) (float64, error) {
	unit := 1.0
	for suffix, size := range map[string]float64{"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			text, unit = number, size
			break
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	x = result.Tidy(x * unit)
	if err != nil || !(x >= 0.001 && x <= 1e15) {
		return 0, errors.New("write a number above zero, such as 200 or 2k")
	}
	return x, nil
}

func parseRate(text string) (float64, error) {
	return parseAmount(strings.TrimSuffix(strings.TrimSuffix(text, "/s"), "/1s"))
}

// A ramp has rampSteps unless it says how far apart they are, and a run maxRateSteps at most.
const rampSteps, maxRateSteps = 10, 1000

// parseRates reads a list of rates and ramps, as in 50,100..1k or 100..1k+300.
func parseRates(text string) (rates []float64, err error) {
	for part := range strings.SplitSeq(text, ",") {
		first, rest, isRamp := strings.Cut(strings.TrimSpace(part), "..")
		from, err := parseRate(first)
		steps := []float64{from}
		if err == nil && isRamp {
			steps, err = parseRamp(from, rest)
		}
		if err != nil {
			return nil, err
		}
		if rates = append(rates, steps...); len(rates) > maxRateSteps {
			return nil, fmt.Errorf("that is more than %d steps", maxRateSteps)
		}
	}
	return rates, nil
}

// parseRamp reads what follows the dots. The ramp ends at its last rate, though that be a shorter step.
func parseRamp(from float64, text string) (rates []float64, err error) {
	last, by, hasStep := strings.Cut(text, "+")
	to, err := parseRate(last)
	step := math.Abs(to-from) / (rampSteps - 1)
	if err == nil && hasStep {
		step, err = parseRate(by)
	}
	if err != nil || to == from {
		return nil, errors.New("write a ramp as 100..1k, or with its step, 100..1k+300")
	}
	for i := 0.0; i*step < math.Abs(to-from)-step/1e6 && i <= maxRateSteps; i++ {
		rates = append(rates, math.Round(1000*(from+math.Copysign(i*step, to-from)))/1000)
	}
	return append(rates, to), nil
}

func parseCounts(text string) (counts []int, err error) {
	for part := range strings.SplitSeq(text, ",") {
		x, err := parseAmount(strings.TrimSpace(part))
		if err != nil || x != math.Trunc(x) {
			return nil, errors.New("write whole numbers from 1 up, such as 200 or 10,100,1k")
		}
		counts = append(counts, int(min(x, math.MaxInt32)))
	}
	return counts, nil
}

// parseSeconds takes a bare number for seconds, as wrk does.
func parseSeconds(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("write a positive time, such as 30s or 2m")
	}
	return d, nil
}

func parseWarmup(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil && d == 0 {
		return 0, nil
	}
	return parseSeconds(text)
}
