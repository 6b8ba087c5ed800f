package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/source/lineage"
	"github.com/contend/contend/internal/subject/gobench"
)

// searchFlags are what bisect and history have in common. They join a search to compare, which measures its pairs.
type searchFlags struct {
	search   lineage.Options
	pairs    compare.Options
	subjects *subjectFlags
	output   *render.Options
}

// addSearchFlags binds them, after a command's own.
func addSearchFlags(cmd *cobra.Command, s *searchFlags, budget, total time.Duration, strict string) {
	cmd.Annotations, cmd.ValidArgsFunction = map[string]string{takesTestArgs: "yes"}, completeRevisions
	flags := cmd.Flags()
	selectionFlags(flags, &s.pairs.Bench, &s.pairs.Skip)
	numbersFlag(flags, &s.pairs.CPU, "cpu", "follow each of these GOMAXPROCS values, as in 1,2,4")
	durationFlag(flags, &s.pairs.Budget, "budget", budget, "running time for one benchmark in one pair of commits")
	durationFlag(flags, &s.pairs.Total, "total", total, "time for the whole run, builds included; another run goes on from there")
	flags.StringVar(&s.search.Pairs, "store", "", "keep the measured pairs in this `folder` instead of the cache folder")
	thresholdFlag(flags, &s.pairs.Policy)
	flags.BoolVar(&s.search.Strict, "strict", false, strict)
	flags.BoolVar(&s.search.NoExplain, "no-explain", false, "do not profile what got worse")
	samplingFlags(flags, &s.pairs)
	s.subjects = addSubjectFlags(flags)
	s.output = outputFlags(cmd)
	goTestFlags(flags, &s.pairs.Settings)
	flags.Lookup("benchmem").Value = flags.Lookup("all").Value
}

// completeSearch completes the options. The first argument is the range, unless that may be left out.
func (a *app) completeSearch(cmd *cobra.Command, s *searchFlags, args []string) (err error) {
	search, pairs, flags := &s.search, &s.pairs, cmd.Flags()
	if len(args) > 0 && !gobench.IsPath(args[0]) {
		search.Range, args = args[0], args[1:]
	} else if !search.Releases {
		return fmt.Errorf("give a range of commits first, as in '%s v1.2.0..main ./...'", cmd.CommandPath())
	}
	if pairs.Dir, err = os.Getwd(); err != nil {
		return err
	}
	pairs.Args, pairs.RerunFlags = args, repeatedFlags(flags, s.subjects)
	// The project's total is meant for one comparison.
	if err := applyConfig(flags, &pairs.Policy, func(name string) bool { return name != "total" }); err != nil {
		return err
	}
	a.completeSettings(flags, &pairs.Settings)
	if err := a.initRunRecord(cmd, &pairs.Destination); err != nil {
		return err
	}
	if err := s.subjects.complete(pairs); err != nil {
		return err
	}
	search.Dir, search.Budget, search.Total, search.Threshold = pairs.Dir, pairs.Budget, pairs.Total, pairs.Policy.Threshold
	search.Destination, search.Record.Seed = pairs.Destination, pairs.Seed
	search.Comparer, search.Warnings, search.Progress = compare.NewBetween(*pairs), ignoredFlags(flags), a.bar.update
	return nil
}
