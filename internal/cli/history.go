package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/command/history"
	"github.com/contend/contend/internal/output/render"
)

const historyHelp = `History gives each benchmark's course over a range, relative to its start, and
names the commits at which it stepped up or down. Every figure comes from two
commits that ran in turns on this machine, so the course has no drift in it.
Your files and your repository are never changed.

NEW is HEAD unless named. With --releases the range may be left out, and then
starts at the first release. Packages default to '.'. Measured pairs are kept,
so another run measures only what is new.

Exit status: 0 whatever the steps, 2 if nothing could be measured.`

const historyExamples = `  contend history HEAD~200 ./...
  contend history --releases ./... --format html > history.html
  contend history v1.0.0..main ./... --store .contend-store --total 50m`

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history OLD[..NEW] [packages]",
		Short:   "Chart every benchmark over commits or releases",
		Long:    historyHelp,
		Example: historyExamples,
	}
	var s searchFlags
	cmd.Flags().BoolVar(&s.search.Releases, "releases", false, "follow tags instead of commits")
	cmd.Flags().IntVar(&s.search.Points, "points", history.DefaultPoints,
		"measure at least this many of the commits that touch the code, besides those around steps")
	addSearchFlags(cmd, &s, 10*time.Second, 30*time.Minute, "exit 1 if anything is left unsettled")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.completeSearch(cmd, &s, args); err != nil {
			return err
		}
		res, err := history.Run(cmd.Context(), s.search)
		return finish(a, res, err, *s.output, render.History)
	}
	return cmd
}
