package gobench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// demanding uses what depends on where functions lie: tracebacks, wrappers, method
// tables, jump tables, the collector's and the profiler's walks of stacks, and the C code of package net.
const demanding = `package m

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"reflect"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
)

type T struct{ n int }

func (t T) Twice() int { return 2 * t.n }

//go:noinline
func pick(n int) string {
	switch n {
	case 0: return fmt.Sprint("a")
	case 1: return strings.ToLower("B")
	case 2: return fmt.Sprint("c")
	case 3: return strings.ToLower("D")
	case 4: return fmt.Sprint("e")
	case 5: return strings.ToLower("F")
	case 6: return fmt.Sprint("g")
	case 7: return strings.ToLower("H")
	}
	return %q
}

func deep(n int, done chan string) {
	if n > 0 {
		deep(n-1, done)
		return
	}
	runtime.GC()
	pc, _, line, _ := runtime.Caller(0)
	done <- fmt.Sprint(runtime.FuncForPC(pc).Name(), ":", line)
}

func TestAll(t *testing.T) {
	pprof.StartCPUProfile(io.Discard)
	defer pprof.StopCPUProfile()
	done := make(chan string)
	go deep(5000, done)
	_, err := net.ResolveTCPAddr("tcp", "127.0.0.1:1")
	defer func() { fmt.Println(recover() != nil) }()
	twice := reflect.ValueOf(T{21}).MethodByName("Twice").Call(nil)[0]
	fmt.Print(<-done, " ", twice, " ", pick(5), " ", err, " ", sha256.Sum256(nil)[0], " ")
	var none *T
	none.n++
}
`

func TestLayoutsMadeFromATemplateRunAsLinkedOnesDo(t *testing.T) {
	if !canRelink {
		t.Skip("templates are for Linux on amd64")
	}
	stage := &Stage{Linkers: &Linkers{}}
	for _, text := range []string{"", "longer"} {
		stage.Programs = append(stage.Programs, compiled(t, fmt.Sprintf(demanding, text)))
	}
	for seed := range int64(12) {
		if seed == 8 && !stage.ShiftEdits() {
			t.Error("the edited function was not found")
		}
		if err := stage.Arrange(t.Context(), 1+seed); err != nil || !stage.Matched() || stage.NoTemplates != nil {
			t.Fatal(err, stage.Unmatched, stage.NoTemplates)
		}
		cmd := exec.Command(stage.Programs[seed%2].binary)
		cmd.Env = append(os.Environ(), "GODEBUG=fips140=on")
		out, err := cmd.CombinedOutput()
		if want := "m.deep:40 42 f <nil> 227 true\n"; err != nil || !strings.HasPrefix(string(out), want) {
			t.Fatalf("layout %d: got %v and %.600s, want %s", seed, err, out, want)
		}
		stage.Clear()
	}

	// One site less stands for a table that a later Go has added.
	sites := must(os.ReadFile(stage.Programs[0].sitesPath()))
	const landmarks, site = 24, 12
	if err := os.WriteFile(stage.Programs[0].sitesPath(), append(sites[:landmarks], sites[landmarks+site:]...), 0o666); err != nil {
		t.Fatal(err)
	}
	if stage.checkTemplate(t.Context()) == nil {
		t.Error("a template that misses a word passed its check")
	}
}
