package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/contend/contend/internal/render"
	"github.com/contend/contend/internal/result"
)

// outputFlags adds the flags of every command that measures.
func outputFlags(cmd *cobra.Command) *render.Options {
	opts := formatFlag(cmd)
	cmd.Flags().BoolVarP(&opts.All, "all", "a", false, "show every benchmark and unit, unchanged ones too")
	return opts
}

// formatFlag offers the formats that every command has, and more.
func formatFlag(cmd *cobra.Command, more ...render.Format) *render.Options {
	opts := &render.Options{Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
	var names []string
	for _, format := range slices.Concat(render.Formats, more) {
		names = append(names, string(format))
	}
	choices := strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
	parse := func(name string) (render.Format, error) {
		if name == "md" {
			return render.Markdown, nil
		}
		if !slices.Contains(names, name) {
			return "", fmt.Errorf("there is no format %q; choose %s", name, choices)
		}
		return render.Format(name), nil
	}
	cmd.Flags().Var(newParsed(&opts.Format, "format", string(render.Text), parse), "format", choices)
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
