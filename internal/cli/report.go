package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/command/report"
	"github.com/contend/contend/internal/output/attach"
	"github.com/contend/contend/internal/output/escape"
	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [RUN...]",
		Short: "List saved runs, print one again, or merge shards",
		Long: `Report prints a saved run in any format, without measuring again; by default
the latest. Given the shards of one job, or a folder of them, it merges them.
It exits as the run did: 1 if its gate failed, 2 if it failed or was cut short,
or if a shard is missing, doubled or mismatched.`,
		Example: `  contend report --all
  contend report --list
  contend report ./run --format markdown
  contend report --format html > report.html
  contend report shards/1 shards/2`,
	}
	output := outputFlags(cmd)
	strict := cmd.Flags().Bool("strict", false, "exit 1 on inconclusive and out-of-time benchmarks too")
	alone := cmd.Flags().Bool("alone", false, "print one shard as it ran, without asking for the others")
	list := cmd.Flags().Bool("list", false, "list the saved runs, the newest first")
	overrideStrict := func(saved *bool) {
		if cmd.Flags().Changed("strict") {
			*saved = *strict
		}
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		runs, err := store.Default()
		if err != nil {
			return err
		}
		var record *store.Record
		switch {
		case *list && len(args) > 0:
			return errors.New("--list takes no run; leave out one or the other")
		case *list:
			return finish(a, report.List(runs), nil, *output, render.Runs)
		case !*alone:
			record, err = report.Open(runs, args)
		case len(args) > 1:
			err = errors.New("--alone takes one run")
		default:
			record, err = runs.Open(append(args, "")[0])
		}
		if err != nil {
			return err
		}
		warnOfGaps(*record.Header(), output.Format)
		switch {
		case record.Explain != nil:
			return finish(a, record.Explain, nil, *output, render.Explain)
		case record.Scale != nil:
			return finish(a, record.Scale, nil, *output, render.Scale)
		case record.Load != nil:
			return finish(a, record.Load, nil, *output, render.Load)
		case record.Lab != nil:
			return finish(a, record.Lab, nil, *output, render.Lab)
		case record.Bisect != nil:
			overrideStrict(&record.Bisect.Strict)
			return finish(a, record.Bisect, nil, *output, render.Bisect)
		case record.History != nil:
			overrideStrict(&record.History.Strict)
			return finish(a, record.History, nil, *output, render.History)
		}
		overrideStrict(&record.Compare.Strict)
		return finish(a, record.Compare, nil, *output, render.Compare)
	}
	return cmd
}

// warnOfGaps says what a saved run lacks.
func warnOfGaps(h result.Header, format render.Format) {
	var gaps []string
	if h.Incomplete {
		gaps = append(gaps, "this run is unfinished: it was interrupted or killed, or is still under way")
	}
	// A page names the files that it cannot draw by itself.
	if format != render.HTML {
		files := attach.Of(h)
		gaps = append(gaps, files.Missing...)
		for _, err := range files.Damage {
			gaps = append(gaps, err.Error())
		}
	}
	for _, gap := range gaps {
		fmt.Fprintln(os.Stderr, "warning:", escape.Line(gap))
	}
}
