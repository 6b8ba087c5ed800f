package compare

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/contend/contend/internal/result"
	"github.com/contend/contend/internal/runstore"
	"github.com/contend/contend/internal/sampler"
	"github.com/contend/contend/internal/stats"
)

// A saver writes the run folder as the run goes. A full disk does not stop
// the measuring: the first error is kept for the end.
type saver struct {
	*job
	folder *runstore.Folder
	due    time.Time
	err    error
}

func (s *saver) keep(err error) {
	if s.err == nil && err != nil {
		s.err = fmt.Errorf("saving the run: %w", err)
	}
}

func (s *saver) taken(ctx context.Context, b *benchmark, batch sampler.Batch) {
	length := "short"
	if batch.Long {
		length = "long"
	}
	var text bytes.Buffer
	var medians [2]sampler.Sample
	fmt.Fprintf(&text, "pkg: %s\nlayout: %d\nslice: %s\n", b.Package, batch.Layout, length)
	for _, side := range sampler.Sides {
		fmt.Fprintf(&text, "side: %v\n", side)
		var samples []sampler.Sample
		for _, pair := range batch.Pairs {
			writeSample(&text, b, pair[side])
			samples = append(samples, pair[side])
		}
		medians[side] = medianSample(samples)
	}
	b.medians[batch.Long] = append(b.medians[batch.Long], medians)
	s.keep(s.folder.Append(runstore.SlicesFile, text.Bytes()))
	if time.Now().After(s.due) {
		s.checkpoint(ctx)
	}
}

// checkpoint saves the run as a kill would leave it.
func (s *saver) checkpoint(ctx context.Context) {
	start := time.Now()
	killed, cancel := context.WithCancel(ctx)
	cancel()
	res := s.assemble(killed)
	res.Incomplete = true
	s.save(res)
	s.due = time.Now().Add(max(time.Second, 100*time.Since(start)))
}

func (s *saver) save(res *result.Compare) {
	record := s.Record.Stamped(s.started, s.cpuName, s.redactor)
	record.Seed, record.Compare = s.Seed, res
	s.keep(s.folder.Write(runstore.OldFile, s.benchmarkText(sampler.Old, record.Machine)))
	s.keep(s.folder.Write(runstore.NewFile, s.benchmarkText(sampler.New, record.Machine)))
	s.keep(s.folder.Save(&record))
	res.Folder = s.folder.Dir
}

// benchmarkText writes one line per layout. Slices that share a layout are
// not independent, and benchstat would take them to be.
func (s *saver) benchmarkText(side sampler.Side, machine runstore.Machine) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "goos: %s\ngoarch: %s\n", machine.OS, machine.Arch)
	if machine.CPU != "" {
		fmt.Fprintf(&text, "cpu: %s\n", machine.CPU)
	}
	var pkg string
	for _, b := range s.benchmarks {
		units := b.trial.Results()
		if len(units) == 0 {
			continue
		}
		if b.Package != pkg {
			pkg = b.Package
			fmt.Fprintf(&text, "pkg: %s\n", pkg)
		}
		for _, pair := range b.medians[units[0].OnLong] {
			writeSample(&text, b, pair[side])
		}
	}
	return text.Bytes()
}

// writeSample uses NEW's name for both sides, so that readers pair them.
func writeSample(text *bytes.Buffer, b *benchmark, sample sampler.Sample) {
	text.WriteString(sample.Line(b.names[sampler.New], b.Procs))
}

func medianSample(samples []sampler.Sample) sampler.Sample {
	median := sampler.Sample{N: samples[0].N}
	for _, r := range samples[0].Readings {
		var values []float64
		for _, sample := range samples {
			if value, ok := sample.Value(r.Unit); ok {
				values = append(values, value)
			}
		}
		median.Readings = append(median.Readings, sampler.Reading{Unit: r.Unit, Value: stats.Median(values)})
	}
	return median
}
