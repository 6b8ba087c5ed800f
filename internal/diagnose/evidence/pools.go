package evidence

import (
	"maps"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// PoolMetrics are what a pool of database connections says of itself on a /metrics page.
type PoolMetrics struct {
	Name   string // of the database, if the page gives it
	Limit  float64
	Waits  float64
	Waited time.Duration
}

// poolExporters name the metrics of each collector that is known. unit is that of waited.
var poolExporters = []struct {
	limit, waits, waited string
	unit                 time.Duration
}{
	// client_golang's NewDBStatsCollector
	{"go_sql_max_open_connections", "go_sql_wait_count_total", "go_sql_wait_duration_seconds_total", time.Second},
	// github.com/dlmiddlecote/sqlstats
	{
		"go_sql_stats_connections_max_open", "go_sql_stats_connections_waited_for",
		"go_sql_stats_connections_blocked_seconds", time.Second,
	},
	// github.com/IBM/pgxpoolprometheus
	{"pgxpool_max_conns", "pgxpool_empty_acquire", "pgxpool_acquire_duration_ns", time.Nanosecond},
}

func valueOf(m *dto.Metric) float64 {
	return m.GetGauge().GetValue() + m.GetCounter().GetValue() + m.GetUntyped().GetValue()
}

func readPools(families map[string]*dto.MetricFamily) (pools []PoolMetrics) {
	byDatabase := func(family string) map[string]float64 {
		values := map[string]float64{}
		for _, m := range families[family].GetMetric() {
			var name string
			for _, label := range m.GetLabel() {
				if label.GetName() == "db_name" || label.GetName() == "db" {
					name = label.GetValue()
				}
			}
			values[name] += valueOf(m)
		}
		return values
	}
	for _, e := range poolExporters {
		limits, waits, waited := byDatabase(e.limit), byDatabase(e.waits), byDatabase(e.waited)
		for _, name := range slices.Sorted(maps.Keys(waits)) {
			pools = append(pools, PoolMetrics{
				Name: name, Limit: limits[name], Waits: waits[name], Waited: time.Duration(waited[name] * float64(e.unit)),
			})
		}
	}
	return pools
}

// poolsSince keeps the pools that were waited for between two scrapes, with what they counted meanwhile.
func poolsSince(before, after []PoolMetrics) (waited []PoolMetrics) {
	for _, p := range after {
		at := slices.IndexFunc(before, func(old PoolMetrics) bool { return old.Name == p.Name })
		if at >= 0 && p.Waits > before[at].Waits && p.Waited >= before[at].Waited {
			p.Waits, p.Waited = p.Waits-before[at].Waits, p.Waited-before[at].Waited
			waited = append(waited, p)
		}
	}
	return waited
}
