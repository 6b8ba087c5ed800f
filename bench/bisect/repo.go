package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/contend/contend/bench/internal/measure"
)

//go:embed testdata/planted
var plantedFiles embed.FS

const (
	commits = 100
	// The culprit raises the rounds of work in one operation by 5%.
	roundsBefore, roundsAfter = 20, 21
)

// hotCode is run by the benchmark. A new version makes its bytes differ, and leaves its work as it was.
const hotCode = `package planted

// Version is that of the index last built.
var Version uint32

// Build indexes the words in several rounds.
func (x *Index) Build(words []string) {
	Version = %d
	for range %d {
		x.Add(words)
	}
}

func hash(word string) uint32 {
	h := uint32(2166136261)
	for i := range len(word) {
		h = (h ^ uint32(word[i])) * 16777619
	}
	return h
}
`

// A history is a made-up repository, and the commit in it that made the benchmark slower.
type history struct{ dir, first, culprit string }

// makeHistory commits changes of three kinds at random: half to the code that the benchmark runs,
// a third to other code of its package, which moves the first about, and the rest to prose.
func makeHistory(ctx context.Context, dir string, seed uint64) (h history, err error) {
	sources, err := fs.Sub(plantedFiles, "testdata/planted")
	if err == nil {
		err = os.CopyFS(dir, sources)
	}
	if err != nil {
		return h, err
	}
	if _, err := git(ctx, dir, "init", "--quiet"); err != nil {
		return h, err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	culprit, rounds := 1+rng.IntN(commits), roundsBefore
	files := map[string]string{
		"go.mod":   "module planted\n\ngo 1.24\n",
		"build.go": fmt.Sprintf(hotCode, 1000, rounds),
		"extra.go": "package planted\n\nvar Extras []func()\n",
	}
	for i := range commits + 1 {
		if i == culprit {
			rounds = roundsAfter
		}
		switch kind := rng.IntN(6); {
		case i == culprit || kind < 3:
			files["build.go"] = fmt.Sprintf(hotCode, 1000+i, rounds)
		case kind < 5:
			files["extra.go"] += fmt.Sprintf("\nfunc init() { Extras = append(Extras, func() { println(%s0) }) }\n", strings.Repeat("1, ", i%7))
		default:
			files["README.md"] += fmt.Sprintln("Note", i)
		}
		id, err := commit(ctx, dir, files, fmt.Sprint("Change ", i))
		if err != nil {
			return h, err
		}
		switch i {
		case 0:
			h.first = id
		case culprit:
			h.culprit = id
		}
	}
	h.dir = dir
	return h, nil
}

func commit(ctx context.Context, dir string, files map[string]string, subject string) (id string, err error) {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	if _, err := git(ctx, dir, "add", "--all"); err != nil {
		return "", err
	}
	_, err = git(ctx, dir, "-c", "user.name=study", "-c", "user.email=study@example.com", "-c", "commit.gpgsign=false",
		"commit", "--quiet", "--allow-empty", "--message="+subject)
	if err != nil {
		return "", err
	}
	return git(ctx, dir, "rev-parse", "HEAD")
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := measure.Output(ctx, dir, "git", args...)
	return strings.TrimSpace(string(out)), err
}
