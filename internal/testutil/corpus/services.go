package corpus

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// GRPCMethod is what every gRPC service of the corpus answers.
const GRPCMethod = "grpc.health.v1.Health/Check"

// saturating is the number of connections that a healthy twin is saturated with.
const saturating = 64

// A Service is one run of a case in testdata/services: the faulty service, or its twin.
type Service struct {
	Program
	Case     string
	Healthy  bool
	Protocol string // http, http2 or grpc
	// The load is a closed loop, or a rate. With neither, the service is left idle.
	Connections, Rate int
	// Timed says that it tells, through Running.Timed, what its account should show. Any finding will do.
	Timed bool
	// Extra marks a saturated twin whose case has another load. It is run live, and has no recording.
	Extra bool
}

// ReadServices lists the runs of the cases in a folder. A twin's name ends in .healthy or .saturated.
func ReadServices(dir string) (all []Service, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "cases.txt"))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		line, heldOut := strings.CutSuffix(strings.TrimSpace(line), "(held out)")
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if len(words) < 4 {
			return nil, fmt.Errorf("cases.txt: %q lacks a protocol, a load or what it wants", line)
		}
		s := Service{Program: Program{Name: words[0], HeldOut: heldOut}, Case: words[0], Protocol: words[1]}
		s.Connections, _ = strconv.Atoi(strings.TrimPrefix(words[2], "-c"))
		s.Rate, _ = strconv.Atoi(strings.TrimPrefix(words[2], "-R"))
		s.Connections, s.Rate, s.Timed = max(s.Connections, 0), max(s.Rate, 0), words[3] == "timed"
		if len(words) == 4 {
			all = append(all, s)
			continue
		}
		twin, saturated := s, s
		s.Cause, s.Functions = words[3], words[4:]
		twin.Name, twin.Healthy = s.Name+".healthy", true
		saturated.Name, saturated.Healthy, saturated.Connections, saturated.Rate = s.Name+".saturated", true, saturating, 0
		saturated.Extra = s.Connections != saturating
		all = append(all, s, saturated)
		if saturated.Extra {
			all = append(all, twin)
		}
	}
	return all, nil
}

// Idle reports whether the service is to get no load.
func (s Service) Idle() bool { return s.Connections+s.Rate == 0 }

// BuildServices compiles the corpus in dir into a folder, and returns the program.
func BuildServices(ctx context.Context, dir, into string) (string, error) {
	program := filepath.Join(into, "services.exe")
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-trimpath", "-o", program, ".")
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the services: %w\n%s", err, out)
	}
	return program, nil
}

// Running is a service on loopback, with a backend of its own.
type Running struct {
	URL, Pprof string
	stops      []func() error
}

// Start runs the service from the program that BuildServices made.
func (s Service) Start(ctx context.Context, program string) (*Running, error) {
	r := &Running{}
	addrs, err := r.start(ctx, program, "-backend")
	if err == nil {
		addrs, err = r.start(ctx, program, append([]string{"-case", s.Case, fmt.Sprint("-healthy=", s.Healthy)}, addrs...)...)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", s.Name, err), r.Stop())
	}
	r.URL, r.Pprof = strings.TrimSuffix(s.Protocol, "2")+"://"+addrs[0], "http://"+addrs[1]
	return r, nil
}

// start returns the addresses that the program prints.
func (r *Running) start(ctx context.Context, program string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	r.stops = append(r.stops, func() error { return errors.Join(in.Close(), cmd.Wait()) })
	line, err := bufio.NewReader(out).ReadString('\n')
	return strings.Fields(line), err
}

// Stop ends the service and its backend.
func (r *Running) Stop() (err error) {
	for _, stop := range r.stops {
		err = errors.Join(err, stop())
	}
	return err
}

// Timed returns the share of each part of a request's time, by the handler's own clock.
func (r *Running) Timed() (shares map[string]float64, err error) {
	resp, err := http.Get(r.Pprof + "/timed")
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	err = json.NewDecoder(resp.Body).Decode(&shares)
	return shares, err
}
