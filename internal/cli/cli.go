// Package cli is the command line, and the only package that prints.
//
// Each command has a file here, which binds flags to the options of its package under
// internal/command, calls that package's Run, and passes the result to finish.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/command/vet"
	"github.com/contend/contend/internal/output/escape"
	"github.com/contend/contend/internal/output/render"
	"github.com/contend/contend/internal/proc"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

const exitInterrupted = 130

// An app is one invocation.
type app struct {
	args     []string // as typed
	testArgs []string // those after -args
	outcome  result.Outcome

	redactor    store.Redactor
	reservation *store.Reservation
	bar         *progress
}

func newApp(args []string) *app {
	return &app{args: args, redactor: store.NewRedactor(os.Environ(), args), bar: newProgress()}
}

// Main runs contend and returns its exit status.
func Main(args []string) int {
	vet.Serve(args)

	// Children are in process groups of their own, so a hang-up must be passed on too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer proc.EndAll()

	a := newApp(args)
	defer a.release()
	root := a.rootCommand()
	args, a.testArgs = adaptGoFlags(root, args)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "contend: interrupted")
		return exitInterrupted
	case err != nil:
		fmt.Fprintln(os.Stderr, "contend:", escape.Lines(a.redactor.Text(err.Error()), "    "))
		return int(result.NotDone)
	}
	return int(a.outcome)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "contend",
		Short: "Tell whether a Go change is slower, even on a noisy machine",
		Long: `contend tells whether a Go change is slower, even on a noisy machine.

Start with 'contend demo', then run 'contend compare' in your own repository.

Exit status: 0 nothing wrong, 1 a gate failed, 2 the job could not be done,
130 interrupted.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	const platform = runtime.GOOS + "/" + runtime.GOARCH
	root.SetVersionTemplate("contend {{.Version}} " + runtime.Version() + " " + platform + "\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	addGroup(root, "Benchmarks:", a.compareCommand(), a.bisectCommand(), a.historyCommand(), a.explainCommand(), a.scaleCommand())
	addGroup(root, "Services:", a.loadCommand(), a.canaryCommand())
	addGroup(root, "Source and saved results:", a.vetCommand(), a.statCommand(), a.reportCommand())
	addGroup(root, "Built-in examples:", a.demoCommand(), a.labCommand())
	root.AddCommand(configTopic())
	keepFlagOrder(root)
	return root
}

// Help lists commands in the order in which they are added.
func init() { cobra.EnableCommandSorting = false }

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// keepFlagOrder makes help list flags as they are declared, the most useful first.
func keepFlagOrder(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	for _, sub := range cmd.Commands() {
		keepFlagOrder(sub)
	}
}

// A commandResult is a pointer to one of the types of package result.
type commandResult[T any] interface {
	*T
	Common() *result.Header
	Outcome() result.Outcome
}

// finish takes what a command's Run returned. It prints the result if there is one, even beside an error.
func finish[T any, R commandResult[T]](
	a *app, res R, err error, output render.Options, write func(io.Writer, R, render.Options) error,
) error {
	a.bar.clear()
	if res == nil {
		return err
	}
	return errors.Join(err, present(a, res, *res.Common(), output, write))
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
