package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/command/bisect"
	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/output/render"
)

const bisectHelp = `Bisect compares the ends of a range, and names each commit in between that made
something worse, with its own change and its cause. It steps around commits that
do not build, looks inside merges, and calls a slow creep a creep. Your files and
your repository are never changed.

NEW is HEAD unless named. Packages default to '.'. Measured pairs are kept, so a
run that was interrupted or ran out of time goes on when you repeat it.

Exit status: 1 if a commit or a creep is named, 0 if the end is no worse than the
start, 2 if that could not be settled.`

const bisectExamples = `  contend bisect v1.27.0..main ./...       everything that is worse since a release
  contend bisect HEAD~100 --bench Parse
  contend bisect v1.27.0..main --exec './cmd/tool input.txt'`

func (a *app) bisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bisect OLD[..NEW] [packages]",
		Short:   "Find the commits that made something slower",
		Long:    bisectHelp,
		Example: bisectExamples,
	}
	var s searchFlags
	addSearchFlags(cmd, &s, compare.DefaultBudget, 15*time.Minute, "exit 1 if the ends are inconclusive too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.completeSearch(cmd, &s, args); err != nil {
			return err
		}
		res, err := bisect.Run(cmd.Context(), s.search)
		return finish(a, res, err, *s.output, render.Bisect)
	}
	return cmd
}
