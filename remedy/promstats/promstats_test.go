package promstats_test

import (
	"errors"
	"fmt"
	"log"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/contend/contend/remedy/batch"
	"github.com/contend/contend/remedy/breaker"
	"github.com/contend/contend/remedy/cache"
	"github.com/contend/contend/remedy/cache/cacheredis"
	"github.com/contend/contend/remedy/flight"
	"github.com/contend/contend/remedy/pipeline"
	"github.com/contend/contend/remedy/pool"
	"github.com/contend/contend/remedy/promstats"
	"github.com/contend/contend/remedy/ring"
)

func ExampleRegister() {
	jobs := ring.New[int](1024)
	registry := prometheus.NewRegistry()
	if _, err := promstats.Register(registry, "jobs", jobs.Stats); err != nil {
		log.Fatal(err)
	}

	families, err := registry.Gather()
	fmt.Println(families[0].GetName(), families[0].GetMetric()[0].GetGauge().GetValue(), err)
	// Output: remedy_ring_cap 1024 <nil>
}

func exportsEveryField[S any](t *testing.T) {
	t.Helper()
	c, err := promstats.Register(prometheus.NewPedanticRegistry(), "x", func() (s S) { return s })
	if err != nil {
		t.Fatal(err)
	}
	problems, err := testutil.CollectAndLint(c)
	if got, stats := testutil.CollectAndCount(c), reflect.TypeFor[S](); got != stats.NumField() || len(problems) > 0 || err != nil {
		t.Errorf("%v: %d metrics; %v, %v", stats, got, problems, err)
	}
}

func TestEveryRemedy(t *testing.T) {
	exportsEveryField[batch.Stats](t)
	exportsEveryField[breaker.Stats](t)
	exportsEveryField[cache.Stats](t)
	exportsEveryField[cacheredis.Stats](t)
	exportsEveryField[flight.Stats](t)
	exportsEveryField[pipeline.Stats](t)
	exportsEveryField[pool.Stats](t)
	exportsEveryField[ring.Stats](t)
}

func TestValuesAndNames(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	register := func(name string, blocked time.Duration) error {
		_, err := promstats.Register(registry, name, func() pipeline.Stats { return pipeline.Stats{Blocked: blocked} })
		return err
	}
	if err := errors.Join(register("a", 1500*time.Millisecond), register(`"b"`, 0)); err != nil {
		t.Fatal(err)
	}
	const want = `
# HELP remedy_pipeline_blocked_seconds_total Time that Submit has waited, summed over its callers.
# TYPE remedy_pipeline_blocked_seconds_total counter
remedy_pipeline_blocked_seconds_total{name="\"b\""} 0
remedy_pipeline_blocked_seconds_total{name="a"} 1.5
`
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), "remedy_pipeline_blocked_seconds_total"); err != nil {
		t.Error(err)
	}
	if _, err := promstats.Register(registry, "c", time.Now); err == nil || register("a", 0) == nil {
		t.Error("another type, or a name used twice, was taken")
	}
}
