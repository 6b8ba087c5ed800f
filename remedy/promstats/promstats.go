// Package promstats exports the Stats of any remedy to Prometheus.
//
// Each field becomes a metric named after its package and itself, such as
// remedy_ring_push_waits_total, with the label "name". Durations are in seconds.
//
// Do not use it for objects that come and go: each name is a set of time series.
package promstats

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Register exports what stats returns, which is called once for each scrape.
// name tells apart two objects of one package. The collector is returned for Unregister.
func Register[S any](registry prometheus.Registerer, name string, stats func() S) (prometheus.Collector, error) {
	if registry == nil || stats == nil {
		return nil, errors.New("promstats: the registry and the stats function are required")
	}
	c := &collector[S]{stats: stats}
	if t := reflect.TypeFor[S](); t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if m, ok := metricOf(path.Base(t.PkgPath()), field, name); ok {
				c.metrics = append(c.metrics, m)
			}
		}
	}
	if len(c.metrics) == 0 {
		return nil, fmt.Errorf("promstats: %v is not the Stats of a remedy", reflect.TypeFor[S]())
	}
	if err := registry.Register(c); err != nil {
		return nil, fmt.Errorf("promstats: %q: %w", name, err)
	}
	return c, nil
}

type metric struct {
	desc    *prometheus.Desc
	kind    prometheus.ValueType
	field   int
	perUnit float64
}

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	floatType = reflect.TypeFor[float64]()
)

// metricOf reads a field's tag, whose key is the metric's kind and whose value is its help.
func metricOf(pkg string, field reflect.StructField, name string) (m metric, ok bool) {
	m = metric{kind: prometheus.GaugeValue, field: field.Index[0], perUnit: 1}
	id := "remedy_" + pkg + "_" + strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))
	if field.Type == reflect.TypeFor[time.Duration]() {
		id, m.perUnit = id+"_seconds", float64(time.Second)
	}
	help, ok := field.Tag.Lookup("gauge")
	if !ok {
		help, ok = field.Tag.Lookup("counter")
		id, m.kind = id+"_total", prometheus.CounterValue
	}
	m.desc = prometheus.NewDesc(id, help, nil, prometheus.Labels{"name": name})
	return m, ok && field.IsExported() && field.Type.ConvertibleTo(floatType)
}

type collector[S any] struct {
	stats   func() S
	metrics []metric
}

func (c *collector[S]) Describe(descs chan<- *prometheus.Desc) {
	for _, m := range c.metrics {
		descs <- m.desc
	}
}

func (c *collector[S]) Collect(samples chan<- prometheus.Metric) {
	stats := reflect.ValueOf(c.stats())
	for _, m := range c.metrics {
		samples <- prometheus.MustNewConstMetric(m.desc, m.kind, stats.Field(m.field).Convert(floatType).Float()/m.perUnit)
	}
}
