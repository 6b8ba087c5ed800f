package journal

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/contend/contend/internal/proc"
)

// processorLine matches what names the processor in /proc/cpuinfo. On ARM that is only a pair of numbers.
var processorLine = regexp.MustCompile(`(?m)^(?:model name|CPU implementer|CPU part|cpu)\s*: (.*)$`)

// Processor names this machine's, as well as the system can.
func Processor(ctx context.Context) string {
	switch runtime.GOOS {
	case "windows":
		return os.Getenv("PROCESSOR_IDENTIFIER")
	case "darwin":
		out, _ := proc.Command{Path: "sysctl", Args: []string{"-n", "machdep.cpu.brand_string"}}.Output(ctx)
		return strings.TrimSpace(string(out))
	}
	info, _ := os.ReadFile("/proc/cpuinfo") // without it, machines differ only in their other terms
	var names []string
	for _, match := range processorLine.FindAllStringSubmatch(string(info), -1) {
		if name := strings.TrimSpace(match[1]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// Machine is the term for a kind of machine. It has no host name, so that like CI runners share their pairs.
func Machine(processor string) string {
	return fmt.Sprintf("%s/%s, %s, %d cores, GOMAXPROCS %d",
		runtime.GOOS, runtime.GOARCH, processor, runtime.NumCPU(), runtime.GOMAXPROCS(0))
}
