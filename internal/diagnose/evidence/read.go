package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/contend/contend/internal/plaintext"
)

// MaxSize bounds a profile or dump, after decompression. Traces are streamed,
// and may be of any length.
const MaxSize = 128 << 20

var (
	traceHeader = regexp.MustCompile(`^go 1\.(\d+) trace\x00`)
	textProfile = regexp.MustCompile(`^(heap profile: |--- (mutex|contention):|threadcreate profile: )`)
)

// Read adds whatever a stream holds to the evidence, going by its content. The
// warning, if any, says what part of it could not be used.
func (ev *Evidence) Read(ctx context.Context, r io.Reader, sc Scope) (kind Kind, warning string, err error) {
	in := bufio.NewReaderSize(r, 64<<10)
	// A profile is compressed already, and people compress it again.
	for range 3 {
		if magic, _ := in.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
			break
		}
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return "", "", fmt.Errorf("it is damaged or cut short: %w", err)
		}
		in = bufio.NewReaderSize(unzipped, 64<<10)
	}
	if head, _ := in.Peek(16); traceHeader.Match(head) {
		warning, err = ev.addTrace(ctx, in, sc, string(traceHeader.FindSubmatch(head)[1]))
		return Trace, warning, err
	}
	data, err := io.ReadAll(io.LimitReader(in, MaxSize+1))
	switch {
	case err != nil:
		return "", "", fmt.Errorf("it is damaged or cut short: %w", err)
	case len(data) > MaxSize:
		return "", "", fmt.Errorf("it holds more than %d MiB, the limit for a profile or dump", MaxSize>>20)
	case len(data) == 0:
		return "", "", errors.New("it is empty; was the program stopped before it wrote the profile?")
	}
	return ev.addBytes(data, sc)
}

func (ev *Evidence) addBytes(data []byte, sc Scope) (kind Kind, warning string, err error) {
	if p, err := profile.ParseUncompressed(data); err == nil && len(p.SampleType) > 0 {
		if err := p.CheckValid(); err != nil {
			return "", "", fmt.Errorf("the profile is damaged: %w", err)
		}
		if heap, ok := heapOf(p, sc); ok {
			ev.Heaps = append(ev.Heaps, heap)
		}
		kind, err = ev.AddProfile(p, sc, Window{})
		return kind, "", err
	}
	snapshots, warning, err := readDumps(data, sc)
	if !slices.ContainsFunc(snapshots, func(c GoroutineSnapshot) bool { return len(c.Groups) > 0 || c.Leaked }) {
		return "", "", whyUnusable(data, err)
	}
	ev.Snapshots = append(ev.Snapshots, snapshots...)
	return GoroutineDump, warning, nil
}

// whyUnusable says what a file is instead. notText is why it did not read as text, if so.
func whyUnusable(data []byte, notText error) error {
	text, _ := plaintext.Decode(data)
	switch {
	case traceHeader.Match(text):
		return errors.New("the trace was saved as text, which damaged it; save it with 'curl -o', not with '>'")
	case strings.HasPrefix(http.DetectContentType(text), "text/html"):
		return errors.New("it is a web page, not a profile; a login or an error page may have come in its place")
	case notText != nil:
		return fmt.Errorf("it is not a Go profile or execution trace, or it is damaged; as a goroutine dump, %w",
			notText)
	case textProfile.Match(text):
		return errNoNames
	case bytes.Contains(text, []byte(" ns/op")):
		return errors.New("it holds benchmark results, not a profile; 'contend stat' reads those")
	}
	return errors.New("it is not a Go profile, execution trace or goroutine dump, or it is damaged")
}
