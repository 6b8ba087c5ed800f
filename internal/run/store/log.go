package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/contend/contend/internal/run/result"
)

// A Log holds what a run records: its warnings, its progress and its folder.
type Log struct {
	Destination
	Redactor
	CPUName string

	header   *result.Header
	progress func(result.Event)
	started  time.Time
	folder   *Folder
}

// NewLog starts a run whose result has the header. The caller puts that result
// in the log's Record. args may hold secrets, as may the environment.
func NewLog(to Destination, header *result.Header, args []string, progress func(result.Event)) *Log {
	redactor := NewRedactor(os.Environ(), slices.Concat(to.Record.Args, args))
	return &Log{Destination: to, Redactor: redactor, header: header, progress: progress, started: time.Now()}
}

// SetHeader is for a run that makes its result last: it is that result's from now on.
func (l *Log) SetHeader(header *result.Header) { l.header = header }

// Warn adds warnings, each once.
func (l *Log) Warn(warnings ...string) {
	for _, warning := range warnings {
		warning = l.Output(warning)
		if !slices.Contains(l.header.Warnings, warning) {
			l.header.Warnings = append(l.header.Warnings, warning)
		}
	}
}

// Report says what the run is about to do.
func (l *Log) Report(doing string, left time.Duration) {
	if l.progress != nil {
		l.progress(result.Event{Doing: doing, Elapsed: time.Since(l.started), Left: left})
	}
}

// Folder claims the run's folder when it is first needed.
func (l *Log) Folder() (_ *Folder, err error) {
	if l.folder == nil {
		l.folder, err = l.Create(l.started)
	}
	return l.folder, err
}

// Close releases the folder.
func (l *Log) Close() { l.folder.Close() }

// Save writes the record as it stands, if the run has a folder.
func (l *Log) Save() error {
	l.header.Seconds = float64(time.Since(l.started).Milliseconds()) / 1000
	l.Record.redactResult(l.Redactor)
	if l.folder == nil {
		return nil
	}
	record := l.Record.Stamped(l.started, l.CPUName, l.Redactor)
	l.header.Folder = ""
	err := l.folder.Save(&record)
	if !l.Unlisted {
		err = errors.Join(err, l.Store.MarkLatest(l.folder))
	}
	l.header.Folder = l.folder.Dir
	if err != nil {
		return fmt.Errorf("saving the run: %w", err)
	}
	return nil
}

// redactResult works in place, so that what is printed is what was saved.
func (r *Record) redactResult(redactor Redactor) {
	switch {
	case r.Compare != nil:
		Redact(redactor, r.Compare)
	case r.Explain != nil:
		Redact(redactor, r.Explain)
	case r.Scale != nil:
		Redact(redactor, r.Scale)
	case r.Load != nil:
		Redact(redactor, r.Load)
	case r.Lab != nil:
		Redact(redactor, r.Lab)
	case r.Bisect != nil:
		Redact(redactor, r.Bisect)
	case r.History != nil:
		Redact(redactor, r.History)
	}
}
