package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/testutil/scripttest"
)

// Once $GATE is set and a first block has been saved, the benchmark connects
// to the test and waits. The test learns of its death when the connection closes.
const gatedBenchmark = `package m

import (
	"net"
	"os"
	"testing"
)

func BenchmarkCost(b *testing.B) {
	if saved, _ := os.ReadFile(os.Getenv("SAVED")); len(saved) > 0 {
		if conn, err := net.Dial("tcp", os.Getenv("GATE")); err == nil {
			conn.Write([]byte("running\n"))
			conn.Read(make([]byte, 1))
		}
	}
	b.ReportMetric(Cost, "ns/op")
}
`

// A project is a repository with a stash, a staged change and an untracked file.
type project struct {
	*testing.T
	dir, repo string
}

func newProject(t *testing.T) project {
	t.Parallel()
	dir := t.TempDir()
	p := project{t, dir, filepath.Join(dir, "repo")}
	p.write("go.mod", "module example.com/m\n\ngo 1.24\n")
	p.write("m_test.go", gatedBenchmark)
	p.write("cost.go", "package m\n\nconst Cost = 100\n")
	p.git("init")
	p.git("add", ".")
	p.git("commit", "--message=first")
	p.write("cost.go", "package m\n\nconst Cost = 1\n")
	p.git("stash")
	p.write("cost.go", "package m\n\nconst Cost = 200\n")
	p.git("add", ".")
	p.write("untracked.go", "package m\n")
	return p
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, text string) {
	p.check(os.MkdirAll(p.repo, 0o777))
	p.check(os.WriteFile(filepath.Join(p.repo, name), []byte(text), 0o666))
}

func (p project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), name, args...)
	cmd.Dir, cmd.Env = p.repo, append(os.Environ(), scripttest.IsolatedEnv(p.dir)...)
	return cmd
}

func (p project) git(args ...string) { p.check(p.command("git", args...).Run()) }

// snapshot holds every file, those of .git too.
func (p project) snapshot() map[string]string {
	files := map[string]string{}
	p.check(filepath.WalkDir(p.repo, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, readErr := os.ReadFile(path)
			files[path], err = string(data), readErr
		}
		return err
	}))
	return files
}

// startGated returns once a run is in the middle of measuring.
func (p project) startGated() (run *exec.Cmd, stdout *bytes.Buffer, benchmark net.Conn) {
	gate, err := net.Listen("tcp", "127.0.0.1:0")
	p.check(err)
	out := filepath.Join(p.dir, "out")
	run, stdout = p.command("contend", "compare", "--format=json", "--timeout=5m", "--budget=4m", "--out="+out), &bytes.Buffer{}
	run.Env, run.Stdout = append(run.Env, "GATE="+gate.Addr().String(), "SAVED="+filepath.Join(out, "slices.txt")), stdout
	p.check(run.Start())
	benchmark, err = gate.Accept()
	p.check(err)
	p.check(gate.Close())
	p.Cleanup(func() { _ = benchmark.Close() })
	_, err = bufio.NewReader(benchmark).ReadString('\n')
	p.check(err)
	return run, stdout, benchmark
}

// finish checks a run's exit status, and returns its result.
func (p project) finish(run *exec.Cmd, stdout *bytes.Buffer, status int) result.Compare {
	p.Helper()
	_ = run.Wait()
	var res result.Compare
	if err := json.Unmarshal(stdout.Bytes(), &res); err != nil || run.ProcessState.ExitCode() != status {
		p.Fatalf("exit status %d, want %d; output (%v):\n%s", run.ProcessState.ExitCode(), status, err, stdout)
	}
	return res
}

func (p project) run(status int, args ...string) result.Compare {
	p.Helper()
	run, stdout := p.command("contend", append(args, "--format=json")...), &bytes.Buffer{}
	run.Stdout = stdout
	p.check(run.Start())
	return p.finish(run, stdout, status)
}

func (p project) leftovers() []string {
	found, err := filepath.Glob(filepath.Join(p.dir, "cache", "work", "*", "*"))
	p.check(err)
	return found
}

func TestInterruptEndsChildrenAndKeepsWhatWasMeasured(t *testing.T) {
	p := newProject(t)
	run, stdout, benchmark := p.startGated()
	p.check(run.Process.Signal(os.Interrupt))
	printed := p.finish(run, stdout, 130)
	_, _ = io.ReadAll(benchmark)
	if !printed.Incomplete || len(printed.Comparisons) == 0 || printed.Comparisons[0].New.Center != 200 || len(printed.Failures) > 0 {
		t.Errorf("printed %+v", printed)
	}
	if diff := cmp.Diff(printed, p.run(2, "report")); diff != "" {
		t.Errorf("the saved run differs:\n%s", diff)
	}
	if left := p.leftovers(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestKillChangesNothingAndIsSweptUp(t *testing.T) {
	p := newProject(t)
	before := p.snapshot()
	run, _, benchmark := p.startGated()
	p.check(run.Process.Signal(syscall.SIGKILL))
	_ = run.Wait()
	_, _ = io.ReadAll(benchmark)
	if saved := p.run(2, "report"); !saved.Incomplete {
		t.Errorf("the killed run reads as %+v", saved)
	}
	p.run(0, "compare", "--list")
	if left := p.leftovers(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if diff := cmp.Diff(before, p.snapshot()); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	p := newProject(t)
	first, stdout, benchmark := p.startGated()
	second := p.run(1, "compare", "--no-explain")
	p.check(benchmark.Close())
	for _, res := range []result.Compare{p.finish(first, stdout, 1), second} {
		if c := res.Comparisons[0]; c.Old.Center != 100 || c.New.Center != 200 {
			t.Errorf("got %v → %v", c.Old, c.New)
		}
	}
	if len(second.Warnings) != 1 {
		t.Errorf("the second run warns of %q", second.Warnings)
	}
}

// Each server connects to the test as it starts, and says when it is first asked for something.
const gatedService = `package main

import (
	"net"
	"net/http"
	"os"
)

func main() {
	gate, _ := net.Dial("tcp", os.Getenv("GATE"))
	http.ListenAndServe(os.Args[1], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		gate.Write([]byte("asked\n"))
		select {}
	}))
}
`

// One of the two is at rest, stopped by a signal, and must die all the same.
func TestNoServerOutlivesAKill(t *testing.T) {
	p := newProject(t)
	p.check(os.Mkdir(filepath.Join(p.repo, "api"), 0o777))
	p.write("api/main.go", gatedService)
	p.git("add", ".")
	p.git("commit", "--message=api")
	gate, err := net.Listen("tcp", "127.0.0.1:0")
	p.check(err)
	defer func() { _ = gate.Close() }()
	run := p.command("contend", "compare", "HEAD", "--force", "--serve", "./api {addr}", "--request-timeout=5m")
	run.Env = append(run.Env, "GATE="+gate.Addr().String())
	p.check(run.Start())

	var servers sync.WaitGroup
	for range 2 {
		server, err := gate.Accept()
		p.check(err)
		servers.Go(func() {
			if _, err := bufio.NewReader(server).ReadString('\n'); err == nil {
				_ = run.Process.Kill()
			}
			_, _ = io.ReadAll(server)
			_ = server.Close()
		})
	}
	servers.Wait()
	if err := run.Wait(); run.ProcessState.Exited() {
		t.Errorf("it ended by itself: %v", err)
	}
}
