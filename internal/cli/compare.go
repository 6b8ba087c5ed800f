package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/output/render"
)

const compareHelp = `Compare runs the benchmarks of two revisions in brief turns, over many
code layouts, and says of each whether it is slower, faster, the same, or
inconclusive. Those that the change does not reach are left out as unaffected.
What got worse is profiled on both sides, to name the cause. Your files and your
repository are never changed.

--serve compares a service under load instead, and --exec one run of a program.
Those that .contend.toml declares are compared beside the benchmarks.

NEW is the working tree unless named. OLD is HEAD if the tree has changes, and
otherwise the merge base with the default branch; 'main...' asks for a merge
base too. Packages default to '.'.

Flags take one dash or two. Whatever follows -args goes to the test binary.
Defaults can be kept in .contend.toml: see 'contend help config'.

Exit status: 1 if anything is worse, 2 if something failed to build or run.`

const compareExamples = `  contend compare                          your uncommitted changes, in this package
  contend compare main... ./...            your whole branch
  contend compare v1.2.0..v1.3.0 -bench Get -cpu 1,4
  contend compare --old-bench Mutex --new-bench Atomic
  contend compare --new-env GOGC=400
  contend compare main --serve './cmd/api -addr {addr}' --path /items/7 -c 2,32
  contend compare main --exec './cmd/tool input.txt'`

func (a *app) compareCommand() *cobra.Command {
	var opts compare.Options
	cmd := &cobra.Command{
		Use:               "compare [OLD[..NEW]] [packages]",
		Short:             "Tell whether a change made benchmarks, a service or a program slower",
		Long:              compareHelp,
		Example:           compareExamples,
		Annotations:       map[string]string{takesTestArgs: "yes"},
		ValidArgsFunction: completeRevisions,
	}
	flags := cmd.Flags()
	compareFlags(flags, &opts)
	subjects := addSubjectFlags(flags)
	output := outputFlags(cmd)
	goTestFlags(flags, &opts.Settings)
	flags.Lookup("benchmem").Value = flags.Lookup("all").Value

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opts.Dir, err = os.Getwd(); err != nil {
			return err
		}
		if flags.Changed("bench") && flags.Changed("old-bench") {
			return errors.New("--old-bench and --new-bench choose the benchmarks; leave out --bench")
		}
		opts.Args = args
		opts.RerunFlags, opts.Warnings = repeatedFlags(flags, subjects), ignoredFlags(flags)
		// A benchmark that is asked for by name is not left out by a default.
		takesDefault := func(name string) bool { return name != "skip" || !flags.Changed("old-bench") }
		if err := applyConfig(flags, &opts.Policy, takesDefault); err != nil {
			return err
		}
		a.completeSettings(flags, &opts.Settings)
		if err := a.initRunRecord(cmd, &opts.Destination); err != nil {
			return err
		}
		if err := subjects.complete(&opts); err != nil {
			return err
		}
		opts.Progress = a.bar.update
		res, err := compare.Run(cmd.Context(), opts)
		if res != nil {
			warnOfUnmatchedRules(&res.Header, opts.Policy, res.Comparisons, res.Unmeasured)
		}
		return finish(a, res, err, *output, render.Compare)
	}
	return cmd
}

func compareFlags(flags *pflag.FlagSet, opts *compare.Options) {
	selectionFlags(flags, &opts.Bench, &opts.Skip)
	numbersFlag(flags, &opts.CPU, "cpu", "compare at each of these GOMAXPROCS values, as in 1,2,4")
	durationFlag(flags, &opts.Budget, "budget", compare.DefaultBudget,
		"running time for one benchmark, set-up included")
	durationFlag(flags, &opts.Total, "total", compare.DefaultTotal, "time for the whole run, builds included")
	thresholdFlag(flags, &opts.Policy)
	flags.BoolVar(&opts.Strict, "strict", false, "exit 1 on inconclusive and out-of-time benchmarks too")
	flags.BoolVar(&opts.NoExplain, "no-explain", false, "do not profile what got worse")
	flags.BoolVar(&opts.List, "list", false, "show what would run and why, and measure nothing")
	flags.BoolVar(&opts.Force, "force", false, "measure even the benchmarks that the change does not reach")
	flags.StringVar(&opts.BenchFrom, "bench-from", "",
		"run the test files of this `revision` on both sides; also old, new, or each for a side's own")
	for _, side := range sampler.Sides {
		usage := "the `benchmark` on the " + side.String() + " side, to compare two of one tree"
		flags.StringVar(&opts.SideBench[side], side.String()+"-bench", "", usage)
	}
	for _, side := range sampler.Sides {
		usage := "a `NAME=VALUE` setting for the " + side.String() + " side; may be repeated"
		flags.StringArrayVar(&opts.SideEnv[side], side.String()+"-env", nil, usage)
	}
	samplingFlags(flags, opts)
}

// samplingFlags are the last of compare's, which bisect and history have too.
func samplingFlags(flags *pflag.FlagSet, opts *compare.Options) {
	numbersFlag(flags, &opts.Settings.Pin, "pin", "bind benchmarks to these CPUs, as in 2,3 or 0-3 (Linux)")
	durationFlag(flags, &opts.Slice, "slice", sampler.DefaultSlice,
		"least length of an unbroken run; raise it past 300ms to catch very rare costs")
	flags.BoolVar(&opts.Isolate, "isolate", false, "run each slice in a fresh process, and never both sides at once")
	durationFlag(flags, &opts.Timeout, "timeout", 0,
		"call a benchmark hung after this long (default 30s, or 1.5 budgets)")
	seedFlag(flags, &opts.Seed, "layouts and order")
	shardFlag(flags, &opts.Destination)
	outFlag(flags, &opts.Destination)
}

// repeatedFlags lists the given flags that say how to build, run and judge, as
// opposed to what to select, how long to take, and where to write.
func repeatedFlags(flags *pflag.FlagSet, subjects *subjectFlags) []string {
	own := []string{
		"bench", "skip", "cpu", "old-bench", "new-bench", "budget", "total", "seed",
		"list", "no-explain", "out", "shard", "format", "all", "benchmem", "short", "store", "points", "releases",
	}
	var words []string
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(own, f.Name) && !slices.Contains(withoutEffect, f.Name) && !subjects.owns(f) {
			words = append(words, asTyped(f, valuesOf(f))...)
		}
	})
	return words
}

// valuesOf lists what a flag was given.
func valuesOf(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

// asTyped writes a flag once for each value.
func asTyped(f *pflag.Flag, values []string) (words []string) {
	for _, value := range values {
		if f.NoOptDefVal == value && value != "" {
			words = append(words, "--"+f.Name)
		} else {
			words = append(words, "--"+f.Name+"="+value)
		}
	}
	return words
}
