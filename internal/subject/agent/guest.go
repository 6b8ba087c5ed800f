package agent

import (
	"embed"
	"os"
	"path"
	"path/filepath"
	"strings"
)

//go:embed guest/*.go profiler/cputime_*.go
var guestFiles embed.FS

// A Guest is our code inside a main package. It is a package of its own, so that its names clash with none.
type Guest int

// The guests.
const (
	NoGuest Guest = iota
	// ProgramMeter reports a program's peak memory, and ProgramProfiler writes its profiles.
	ProgramMeter
	ProgramProfiler
	// ServiceMeter reports a service's CPU time and allocations, and ServiceProfiler adds /debug/pprof to that.
	ServiceMeter
	ServiceProfiler
)

var serviceMeter = []string{"guest/meter.go", "profiler/cputime_unix.go", "profiler/cputime_windows.go"}

var guestSources = map[Guest][]string{
	ProgramMeter:    {"guest/exit.go", "guest/peak.go"},
	ProgramProfiler: {"guest/exit.go", "guest/children_linux.go", "guest/profile.go"},
	ServiceMeter:    serviceMeter,
	ServiceProfiler: append([]string{"guest/pprof.go"}, serviceMeter...),
}

const (
	// GuestFolder is the guest's folder within the main package's.
	GuestFolder = "contendguest"
	// GuestLinkFlag lets a guest reach the runtime's exit hooks.
	GuestLinkFlag = "-checklinkname=0"
)

// Profiles reports whether the guest collects profiles.
func (g Guest) Profiles() bool { return g == ProgramProfiler || g == ServiceProfiler }

// GuestRefused reports whether a linker's complaint is that a Go release has no exit hooks as we know them.
func GuestRefused(output string) bool { return strings.Contains(output, "internal/runtime/exithook") }

// Files returns the text of the files that add the guest to a main package, by the path that each stands at.
func (g Guest) Files(dir, importPath string) map[string]string {
	if g == NoGuest {
		return nil
	}
	files := map[string]string{
		filepath.Join(dir, "zz_contend.go"): "package main\n\nimport _ \"" + importPath + "/" + GuestFolder + "\"\n",
	}
	adapt := strings.NewReplacer("//go:build ignore", "", "package profiler\n", "package guest\n")
	for _, name := range append([]string{"guest/protocol.go"}, guestSources[g]...) {
		source, _ := guestFiles.ReadFile(name) // it is embedded
		files[filepath.Join(dir, GuestFolder, path.Base(name))] = adapt.Replace(string(source))
	}
	return files
}

// MutedPprof returns an overlay that keeps net/http/pprof off http.DefaultServeMux,
// where a service that never asked for it might serve it to the network.
func MutedPprof(goroot string) map[string]string {
	file := filepath.Join(goroot, "src", "net", "http", "pprof", "pprof.go")
	source, err := os.ReadFile(file)
	if err != nil {
		return nil // the compiler will say what is wrong
	}
	return map[string]string{file: strings.Replace(string(source), "func init() {", "func _() {", 1)}
}
