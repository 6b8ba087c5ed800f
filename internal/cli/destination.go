package cli

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/traffic"
)

func outFlag(flags *pflag.FlagSet, to *store.Destination) {
	flags.StringVar(&to.Out, "out", "", "save the run in this `folder` instead of the cache folder")
}

// initRunRecord says where a run is saved, and starts its record.
func (a *app) initRunRecord(cmd *cobra.Command, to *store.Destination) (err error) {
	command := strings.Fields(cmd.CommandPath())[1] // "lab" of "contend lab run"
	to.Record = store.Record{Command: command, Version: version(), Args: a.args, Flags: map[string]string{}}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		_, repeated := f.Value.(pflag.SliceValue)
		if !repeated && !f.Hidden && f.Name != "help" && f.Name != "seed" {
			to.Record.Flags[f.Name] = f.Value.String()
		}
	})
	placeShard(to)
	if to.Store, err = store.Default(); err != nil {
		return err
	}
	// --keep wants an empty folder, so a run within it must wait until that is filled.
	if keep := to.Record.Flags["keep"]; keep == "" || to.Out == "" || !within(keep, to.Out) {
		a.reservation = to.Reserve()
	}
	return nil
}

// within reports whether a path is a folder, or lies below it.
func within(folder, path string) bool {
	folder, _ = filepath.Abs(folder) // if it fails, so does Rel
	path, _ = filepath.Abs(path)
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// release ends the reservation that initRunRecord made, if any.
func (a *app) release() {
	a.reservation.Release()
	a.reservation = nil
}

// takeHeaders is initRunRecord for a command that sends headers.
func (a *app) takeHeaders(cmd *cobra.Command, to *store.Destination, lines []string) (http.Header, error) {
	if err := a.initRunRecord(cmd, to); err != nil {
		return nil, err
	}
	header, err := readHeaders(&to.Record, lines)
	return traffic.Canonical(header), err
}

// plainHeaders choose how a reply is made, so a rerun needs them. They never hold a credential.
var plainHeaders = []string{
	"accept", "accept-encoding", "accept-language", "cache-control", "connection", "content-encoding", "content-type", "range",
}

// shownHeader treats any other header as a credential, whatever its name.
func shownHeader(line string) string {
	name, _, _ := strings.Cut(line, ":")
	if slices.Contains(plainHeaders, strings.ToLower(name)) {
		return line
	}
	return name + ": " + redacted
}

func readHeaders(record *store.Record, lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		if err := traffic.AddHeader(header, line); err != nil {
			return nil, err
		}
		record.Conceal(line, shownHeader(line))
	}
	return header, nil
}
