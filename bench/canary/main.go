// Canary has a real Prometheus scrape a service under load, and counts what
// contend canary says of groups that are slower, failing, or like the baseline.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/contend/contend/bench/internal/measure"
	"github.com/contend/contend/remedy/cohort"
)

var (
	windows = flag.Int("windows", 3, "windows to judge, one after another")
	window  = flag.Duration("window", time.Minute, "the length of each")
	rate    = flag.Int("rate", 50, "requests a second to each group")
)

var kinds = []string{"identical", "slower", "failing"}

const groupsOfEachKind = 10

func main() {
	flag.Parse()
	measure.Main(run)
}

// handle takes 10 ms and a tail, and fails one request in 200.
func handle(w http.ResponseWriter, r *http.Request) {
	takes, fails := 10e6+3e6*rand.ExpFloat64(), 0.005
	switch {
	case strings.HasPrefix(r.URL.Path, "/slower"):
		takes *= 1.3
	case strings.HasPrefix(r.URL.Path, "/failing"):
		fails += 0.05
	}
	if time.Sleep(time.Duration(takes)); rand.Float64() < fails {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func run(ctx context.Context, dir, contend string) error {
	groups := []string{"baseline"}
	for i := range groupsOfEachKind * len(kinds) {
		groups = append(groups, fmt.Sprint(kinds[i%len(kinds)], "-", i))
	}
	record, err := cohort.New(cohort.Options{Of: func(r *http.Request) string { return r.URL.Path[1:] }, Values: groups})
	if err != nil {
		return err
	}
	service, metrics := httptest.NewServer(record(http.HandlerFunc(handle))), httptest.NewServer(promhttp.Handler())
	defer service.Close()
	defer metrics.Close()
	address, stop, err := startPrometheus(dir, metrics.Listener.Addr().String())
	if err != nil {
		return err
	}
	defer stop()

	targets := filepath.Join(dir, "targets")
	if err := os.WriteFile(targets, []byte("GET "+service.URL+"/"+strings.Join(groups, "\nGET "+service.URL+"/")+"\n"), 0o666); err != nil {
		return err
	}
	const startUp = 8 * time.Second
	length := startUp + time.Duration(*windows)**window
	if _, err := measure.Run(ctx, contend, "load", "--targets", targets, "--rate", fmt.Sprint(*rate*len(groups)), "-d", length.String()); err != nil {
		return err
	}
	return report(ctx, contend, address, groups[1:], time.Now())
}

func startPrometheus(dir, target string) (address string, stop func(), err error) {
	free := httptest.NewServer(nil)
	free.Close()
	config := fmt.Sprintf(`{global: {scrape_interval: 2s}, scrape_configs: [{job_name: shop, static_configs: [{targets: [%q]}]}]}`, target)
	cmd := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+free.Listener.Addr().String())
	cmd.Dir = dir
	err = errors.Join(os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o666), cmd.Start())
	return free.URL, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, err
}

func report(ctx context.Context, contend, address string, groups []string, end time.Time) error {
	counts := map[string]map[string]int{}
	for _, group := range groups {
		kind, _, _ := strings.Cut(group, "-")
		if counts[kind] == nil {
			counts[kind] = map[string]int{}
		}
		for i := range *windows {
			out, err := exec.CommandContext(ctx, contend, "canary", "--prometheus", address, "--label", "gray_status", "--baseline", "baseline", "--canary", group,
				"--window", window.String(), "--end", fmt.Sprint(end.Add(-time.Duration(i)**window).Unix()), "--format", "json").Output()
			var res struct {
				Comparisons []struct{ Unit, Verdict string }
			}
			if json.Unmarshal(out, &res) != nil {
				return fmt.Errorf("%s: %w", group, err)
			}
			if err != nil {
				counts[kind]["gate failed"]++
			}
			for _, c := range res.Comparisons {
				counts[kind][c.Unit+" "+c.Verdict]++
			}
		}
	}
	for _, kind := range kinds {
		fmt.Printf("%s, %d checks: %v\n", kind, groupsOfEachKind**windows, counts[kind])
	}
	return nil
}
