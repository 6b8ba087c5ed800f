package compare

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/measure/stats"
	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
	"github.com/contend/contend/internal/subject/service"
)

// A recorder writes the run folder as the run goes. A full disk does not stop
// the measuring: the first error is kept for the end.
type recorder struct {
	log    *store.Log
	report *report
	res    *result.Compare // the log's

	folder  *store.Folder // nil for a run that only lists
	medians map[series][][2]sampler.Sample
	due     time.Time
	err     error
}

// A track is a trial with the names that its samples are saved under.
type track struct {
	result.ID
	fullName string
	trial    *sampler.Trial
}

func (r *report) tracks() (tracks []track) {
	for _, b := range r.benchmarks {
		// Both sides get NEW's name, so that readers pair them.
		tracks = append(tracks, track{b.ID, b.Found[sampler.New].Name, b.trial})
	}
	for _, m := range r.mains {
		tracks = append(tracks, m.track())
	}
	return tracks
}

// A series is the short or the long blocks of one trial.
type series struct {
	trial *sampler.Trial
	long  bool
}

func (r *recorder) begin(ctx context.Context) (err error) {
	if r.folder, err = r.log.Folder(); err != nil {
		return err
	}
	r.medians = map[series][][2]sampler.Sample{}
	r.checkpoint(ctx)
	return nil
}

func (r *recorder) keep(err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("saving the run: %w", err)
	}
}

func (r *recorder) taken(ctx context.Context, t track, batch sampler.Batch) {
	length := "short"
	if batch.Long {
		length = "long"
	}
	var text bytes.Buffer
	var medians [2]sampler.Sample
	fmt.Fprintf(&text, "pkg: %s\nlayout: %d\nslice: %s\n", t.Package, batch.Layout, length)
	for _, side := range sampler.Sides {
		fmt.Fprintf(&text, "side: %v\n", side)
		var samples []sampler.Sample
		for _, pair := range batch.Pairs {
			text.WriteString(r.line(t, pair[side]))
			samples = append(samples, pair[side])
		}
		medians[side] = medianSample(samples)
	}
	key := series{t.trial, batch.Long}
	r.medians[key] = append(r.medians[key], medians)
	r.keep(r.folder.Append(store.SlicesFile, text.Bytes()))
	if time.Now().After(r.due) {
		r.checkpoint(ctx)
	}
}

// checkpoint saves the run as a kill would leave it. It takes at most a hundredth of the time.
func (r *recorder) checkpoint(ctx context.Context) {
	start := time.Now()
	killed, cancel := context.WithCancel(ctx)
	cancel()
	*r.res = r.report.result(killed)
	r.res.Incomplete = true
	r.save()
	r.due = time.Now().Add(max(time.Second, 100*time.Since(start)))
}

func (r *recorder) finish(ctx context.Context) error {
	*r.res = r.report.result(ctx)
	r.save()
	return r.err
}

func (r *recorder) save() {
	if r.folder != nil {
		r.keep(r.folder.Write(store.OldFile, r.benchmarkText(sampler.Old)))
		r.keep(r.folder.Write(store.NewFile, r.benchmarkText(sampler.New)))
	}
	if err := r.log.Save(); r.err == nil {
		r.err = err
	}
}

// benchmarkText writes one line per layout. Slices that share a layout are
// not independent, and benchstat would take them to be.
func (r *recorder) benchmarkText(side sampler.Side) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
	if r.log.CPUName != "" {
		fmt.Fprintf(&text, "cpu: %s\n", r.log.CPUName)
	}
	var pkg string
	for _, b := range r.report.tracks() {
		units := b.trial.Results()
		if len(units) == 0 {
			continue
		}
		if b.Package != pkg {
			pkg = b.Package
			fmt.Fprintf(&text, "pkg: %s\n", pkg)
		}
		// Turns that were given up for slices are no part of the verdict.
		blocks := r.medians[series{b.trial, units[0].OnLong}]
		for _, pair := range blocks[max(len(blocks)-len(units[0].Blocks()), 0):] {
			text.WriteString(r.line(b, pair[side]))
		}
	}
	return text.Bytes()
}

// line leaves out a service's readings for each target, whose units the format cannot hold.
func (r *recorder) line(t track, sample sampler.Sample) string {
	sample.Readings = slices.DeleteFunc(slices.Clone(sample.Readings), func(reading sampler.Reading) bool {
		_, route := service.RouteOf(reading.Unit)
		return route != ""
	})
	return sample.Line(r.log.Name(t.fullName), max(t.Procs, 1))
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
