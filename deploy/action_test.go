//go:build linux

package deploy_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/testutil/tooltest"
)

// actionlint reads an action's inputs and outputs but not its steps, so those are given to it as a workflow's.
func TestActionPassesActionlint(t *testing.T) {
	tooltest.Need(t, "actionlint", "shellcheck", "git")
	s := newShell(t)
	action := s.read("../action.yml")
	inputs := regexp.MustCompile(`(?s)\ninputs:\n(.*?)\noutputs:`).FindStringSubmatch(action)[1]
	inputs = strings.ReplaceAll(inputs, "    required: false", "    required: false\n    type: string")
	_, steps, _ := strings.Cut(action, "  using: composite\n")
	indent := func(by, text string) string { return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, by+"$1") }
	s.write("action.yml", action)
	s.write(".github/workflows/steps.yml", "on:\n  workflow_call:\n    inputs:\n"+indent("    ", inputs)+"jobs:\n  steps:\n    runs-on: ubuntu-latest\n"+indent("  ", steps))

	for _, page := range []string{"ci", "history"} {
		example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(s.read("../docs/" + page + ".md"))[1]
		s.write(".github/workflows/"+page+".yml", regexp.MustCompile(`contend/contend@\S+`).ReplaceAllString(example, "./"))
	}
	s.git("init", "--quiet")
	s.exits(0, "actionlint")
	s.exits(0, "shellcheck", here(t, "action.sh"), here(t, "slurm.sbatch"), here(t, "testdata/slurm-cluster.sh"))
}

func TestActionOnAShallowClone(t *testing.T) {
	tooltest.Need(t, "bash", "git", "xargs")
	t.Parallel()
	root := newShell(t)
	origin := root.in("origin")
	origin.startRepository()
	origin.git("config", "uploadpack.allowAnySHA1InWant", "true") // as on GitHub
	parted := origin.commit()
	origin.git("checkout", "--quiet", "-b", "feature")
	origin.setCosts(150, 100)
	origin.commit()
	// More than the first fetch takes.
	origin.exits(0, "bash", "-c", "for i in $(seq 55); do git commit --quiet --allow-empty --message=$i; done")
	before := origin.git("rev-parse", "HEAD~1")
	origin.git("checkout", "--quiet", "main")
	origin.write("later.txt", "main has moved on")
	tip := origin.commit()
	origin.git("checkout", "--quiet", "--detach")
	origin.git("merge", "--quiet", "--no-edit", "feature")
	origin.git("update-ref", "refs/pull/1/merge", "HEAD")
	origin.git("checkout", "--quiet", "main")

	// run checks out a ref as actions/checkout does, and returns the summary and the outputs.
	run := func(t *testing.T, ref string, status int, env ...string) (string, map[string]string) {
		s, temp := newShell(t), t.TempDir()
		s.git("init", "--quiet")
		s.git("remote", "add", "origin", "file://"+origin.dir)
		s.git("fetch", "--quiet", "--depth=1", "origin", ref)
		s.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
		summary, output := filepath.Join(temp, "summary"), filepath.Join(temp, "output")
		s = s.with("RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+summary, "GITHUB_OUTPUT="+output, "DEFAULT_BRANCH=main", "INPUT_ARGS=--skip . --no-explain")
		s.with(env...).exits(status, "bash", here(t, "action.sh"))
		if dirty := s.git("status", "--porcelain"); dirty != "" {
			t.Errorf("it left %s", dirty)
		}
		outputs := map[string]string{}
		for line := range strings.Lines(s.read(output)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			outputs[name] = value
		}
		return s.read(summary), outputs
	}

	t.Run("pull request", func(t *testing.T) {
		summary, outputs := run(t, "refs/pull/1/merge", 1, "EVENT_BASE=main", "INPUT_ARGS=--no-explain --slice 1ms --bench 'Slower|Faster|Table'")
		res := decode[result.Compare](t, root.read(filepath.Join(outputs["folder"], "report.json")))
		if res.Old.Commit != tip || !maps.Equal(verdicts(res), wantVerdicts) || outputs["status"] != "1" {
			t.Errorf("against %s it found %v, with outputs %v", res.Old.Commit, verdicts(res), outputs)
		}
		if page := root.read(filepath.Join(outputs["folder"], "report.html")); !strings.HasPrefix(summary, "### contend: 2 slower") || !strings.Contains(page, "2 slower") {
			t.Errorf("the summary or the page lacks the verdict:\n%s", summary)
		}
	})

	// A stand-in for contend shows which base and words it was given.
	stub := filepath.Join(root.dir, "stub")
	root.write("stub", "#!/bin/sh\n[ $1 = compare ] || exit 0\nmkdir \"$4\" && printf '%s\\n' \"$@\" >\"$4/run.json\"\nexit 1\n")
	if err := os.Chmod(stub, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ env, want string }{
		"push":             {"EVENT_BEFORE=" + before, before},
		"new branch":       {"EVENT_BEFORE=" + strings.Repeat("0", 40), parted},
		"forced push":      {"EVENT_BEFORE=" + strings.Repeat("1", 40), parted},
		"named base":       {"INPUT_BASE=origin/main", parted},
		"relative base":    {"INPUT_BASE=HEAD~1", before},
		"shell text stays": {"INPUT_ARGS=--bench '$(touch x) y' * ;", "./...\n--bench\n$(touch x) y\n*\n;"},
	} {
		t.Run(name, func(t *testing.T) {
			_, outputs := run(t, "feature", 0, "CONTEND="+stub, "INPUT_FAIL_ON_WORSE=false", c.env)
			if args := root.read(filepath.Join(outputs["folder"], "run", "run.json")); !strings.Contains(args, "\n"+c.want+"\n") || outputs["status"] != "1" {
				t.Errorf("contend got\n%swant %s", args, c.want)
			}
		})
	}
	for _, env := range []string{"INPUT_BASE=no-such-branch", "INPUT_BASE=--upload-pack=touch x", "INPUT_ARGS=--bench 'open", "INPUT_ARGS=--no-such-flag"} {
		if summary, outputs := run(t, "feature", 2, env); !strings.Contains(summary, "could not compare") || outputs["status"] != "2" {
			t.Errorf("%s: got %q and %v", env, summary, outputs)
		}
	}
}
