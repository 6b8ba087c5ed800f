package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/contend/contend/internal/render"
	"github.com/contend/contend/internal/result"
)

// outputFlags adds the flags that every command has.
func outputFlags(cmd *cobra.Command) *render.Options {
	opts := &render.Options{Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
	cmd.Flags().Var(newParsed(&opts.Format, "format", string(render.Text), render.ParseFormat), "format", "text, markdown, json or csv")
	cmd.Flags().BoolVarP(&opts.All, "all", "a", false, "show every benchmark and unit, unchanged ones too")
	var names []string
	for _, format := range render.Formats {
		names = append(names, string(format))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
	return opts
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// show prints a comparison and takes its outcome as the command's.
func (a *app) show(res *result.Compare, opts render.Options) error {
	a.outcome = res.Outcome()
	printProblems(res.Header, opts.Format)
	return render.Compare(os.Stdout, res, opts)
}

// printProblems puts warnings on standard error, and failures too unless the
// reader is about to see them on the same terminal.
func printProblems(h result.Header, format render.Format) {
	for _, warning := range h.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", render.Lines(warning, "    "))
	}
	if format == render.Text && isTerminal(os.Stdout) {
		return
	}
	for _, f := range h.Failures {
		message := f.Message
		if format == render.Text {
			message, _, _ = strings.Cut(message, "\n")
		}
		fmt.Fprintln(os.Stderr, "contend:", render.Lines(message, "    "))
	}
}
