package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/contend/contend/bench/internal/measure"
)

// A change is an edit to testdata/shop, and how to compare it.
type change struct {
	name           string
	file, old, new string
	args           []string
	// right says whether a run came to the true answer.
	right func(outcome) bool
	// hyperfine says that the peer runs too.
	hyperfine bool
}

var (
	servePages = []string{"--serve", "./cmd/api -addr {addr}", "--path", "/items/7", "-c", "8", "--no-explain"}
	serveStock = []string{"--serve", "./cmd/api -addr {addr}", "--path", "/stock/7", "-c", "2,32"}
	execReport = []string{"--exec", "./cmd/report", "--no-explain"}
)

// An unchanged subject still has an edit to code that never runs, which moves other code about.
const (
	idleFile = "catalog/catalog.go"
	idleOld  = `fmt.Sprint(len(items), " items")`
	idleNew  = `fmt.Sprintf("%d items, from %s to %s", len(items), items[0].Name, items[len(items)-1].Name)`
)

var cases = []change{
	{name: "serve-unchanged", file: idleFile, old: idleOld, new: idleNew, args: servePages, right: outcome.claimsNothing},
	{
		// The rounds are as many as take a tenth of a request's CPU time on the machine that the docs name.
		name: "serve-cpu", file: "cmd/api/main.go", args: servePages, right: outcome.isWorse,
		old: "\tw.Header()", new: "\tlastSum = checksum(page, 45)\n\tw.Header()",
	},
	{
		name: "serve-pool", file: "cmd/api/main.go", old: "poolSize = 64", new: "poolSize = 8",
		args: serveStock, right: outcome.blamesPoolAt32,
	},
	{
		name: "exec-unchanged", file: idleFile, old: idleOld, new: idleNew,
		args: execReport, right: outcome.claimsNothing, hyperfine: true,
	},
	{
		name: "exec-slower", file: "cmd/report/main.go", old: "rounds = 100", new: "rounds = 103",
		args: execReport, right: outcome.isWorse, hyperfine: true,
	},
}

// makeRepo commits the shop, and makes the change in its working tree. It leaves both sides' programs in bin.
func makeRepo(ctx context.Context, dir, bin string, c change) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("subjects", "testdata", "shop"))); err != nil {
		return fmt.Errorf("%w; run the study in the folder bench", err)
	}
	identity := []string{"-c", "user.name=study", "-c", "user.email=study@example.com", "-c", "commit.gpgsign=false"}
	for _, args := range [][]string{{"init"}, {"add", "--all"}, append(identity, "commit", "--message=shop")} {
		if _, err := measure.Output(ctx, dir, "git", args...); err != nil {
			return err
		}
	}
	build := func(side string) (err error) {
		if c.hyperfine {
			_, err = measure.Output(ctx, dir, "go", "build", "-o", filepath.Join(bin, side), "./cmd/report")
		}
		return err
	}
	if err := build("old"); err != nil {
		return err
	}
	path := filepath.Join(dir, c.file)
	source, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(source), c.old) {
		return fmt.Errorf("%s lacks the text to change (%w)", c.file, err)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(string(source), c.old, c.new, 1)), 0o666); err != nil {
		return err
	}
	return build("new")
}
