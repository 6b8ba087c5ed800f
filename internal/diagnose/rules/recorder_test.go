package rules_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/contend/contend/internal/diagnose/collect"
	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/subject/traffic"
	"github.com/contend/contend/internal/testutil/corpus"
)

// A serviceRecording is a service's evidence, and what its handler timed, if it does.
type serviceRecording struct {
	Evidence *evidence.Evidence
	Timed    map[string]float64
}

// recordService does what load --pprof does, or for an idle service, explain.
func recordService(t *testing.T, s corpus.Service, program string) (r serviceRecording) {
	t.Helper()
	running, err := s.Start(t.Context(), program)
	check(t, err)
	defer func() { check(t, running.Stop()) }()
	pprof, err := traffic.ParseURL(running.Pprof, "http")
	check(t, err)
	service := collect.Service{URL: pprof, Duration: 2 * time.Second, TraceLength: 2 * time.Second, Dir: t.ArtifactDir()}
	if s.Rate == 0 {
		service.Duration, service.TraceLength = time.Second, time.Second
	}
	if !s.Idle() {
		const margin = 300 * time.Millisecond
		service.LoadEnded = startLoad(t, s, running.URL, service.Duration+service.TraceLength+2*margin)
		time.Sleep(margin)
	}
	collected, err := service.Collect(t.Context())
	check(t, err)
	if r.Evidence = collected.Evidence; s.Timed {
		r.Timed, err = running.Timed()
		check(t, err)
	}
	return r
}

func startLoad(t *testing.T, s corpus.Service, address string, length time.Duration) (ended chan struct{}) {
	t.Helper()
	spec := traffic.Spec{HTTP2: s.Protocol == "http2"}
	if s.Protocol == "grpc" {
		spec.Calls = []string{corpus.GRPCMethod}
	}
	workload, err := spec.Prepare(1)
	check(t, err)
	generator, err := workload.Open(t.Context(), address)
	check(t, err)
	plan := traffic.Plan{Connections: s.Connections, Duration: length, Dither: true}
	if s.Rate > 0 {
		plan.Connections, plan.Grow, plan.Rate = 10, 1024, float64(s.Rate)
	}
	ended = make(chan struct{})
	go func() {
		generator.Run(t.Context(), plan)
		close(ended)
	}()
	t.Cleanup(func() {
		<-ended
		generator.Close()
	})
	return ended
}

// A service's stacks are deep and much alike, so a recording lists each frame once, and refers to it by number.
type packedRecording struct {
	Frames []json.RawMessage
	Rest   json.RawMessage
}

var (
	frameJSON  = regexp.MustCompile(`\{"Func":"[^"]*","File":"[^"]*","Line":\d+,"Origin":\d\}`)
	frameIndex = regexp.MustCompile(`"#\d+"`)
)

func saveService(t *testing.T, file string, r serviceRecording) {
	t.Helper()
	data, err := json.Marshal(r)
	check(t, err)
	var packed packedRecording
	index := map[string]int{}
	packed.Rest = frameJSON.ReplaceAllFunc(data, func(frame []byte) []byte {
		if _, known := index[string(frame)]; !known {
			index[string(frame)], packed.Frames = len(packed.Frames), append(packed.Frames, slices.Clone(frame))
		}
		return []byte(`"#` + strconv.Itoa(index[string(frame)]) + `"`)
	})
	out, err := os.Create(file)
	check(t, err)
	zipped, err := gzip.NewWriterLevel(out, gzip.BestCompression)
	check(t, err)
	check(t, errors.Join(json.NewEncoder(zipped).Encode(packed), zipped.Close(), out.Close()))
}

func loadService(t *testing.T, file string) (r serviceRecording) {
	t.Helper()
	packed := load[packedRecording](t, file)
	check(t, json.Unmarshal(frameIndex.ReplaceAllFunc(packed.Rest, func(reference []byte) []byte {
		at, _ := strconv.Atoi(string(reference[2 : len(reference)-1]))
		return packed.Frames[at]
	}), &r))
	return r
}
