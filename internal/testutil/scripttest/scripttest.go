// Package scripttest runs the real command on real repositories, from the scripts in testdata/script.
// Their benchmarks report a made-up ns/op, so the machine's speed cannot change a verdict.
//
// The scripts are spread over several packages, since go test gives each package ten minutes.
package scripttest

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/contend/contend/internal/cli"
)

// Main lets the test binary stand in for contend.
func Main(m *testing.M) {
	testscript.Main(m, map[string]func(){"contend": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// shortScripts between them reach every goroutine that contend starts.
var shortScripts = []string{"failures", "lab", "newbench", "usage"}

// Run runs each script as a subtest.
func Run(t *testing.T) {
	t.Helper()
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			if testing.Short() && !slices.Contains(shortScripts, strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")) {
				env.T().Skip("a long scenario")
			}
			env.Vars = append(env.Vars, IsolatedEnv(env.WorkDir)...)
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "cgo" {
				return false, errors.New("unknown condition")
			}
			out, err := exec.Command("go", "env", "CGO_ENABLED").Output()
			return strings.TrimSpace(string(out)) == "1", err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "commit": commit, "serve": serve},
	})
}

// IsolatedEnv keeps contend, go and git within dir, and away from the user's settings and the network.
func IsolatedEnv(dir string) []string {
	return []string{
		"CONTEND_CACHE=" + dir + "/cache", "GOPATH=" + dir + "/gopath", "GOPROXY=off", "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local",
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + dir,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// exits STATUS PROGRAM ARGS... runs a program and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// serve starts a server on loopback that answers everything, and sets $SERVER.
func serve(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
}

// commit commits the current folder, which becomes a repository if need be.
func commit(ts *testscript.TestScript, _ bool, _ []string) {
	if _, err := os.Stat(ts.MkAbs(".git")); err != nil {
		ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	}
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message=change"))
}
