// Package render writes a result in the format that the user chose. It joins
// each command's view and records to the packages that write them.
package render

import (
	"encoding/csv"
	"io"

	"github.com/contend/contend/internal/output/attach"
	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/output/export"
	"github.com/contend/contend/internal/output/html"
	"github.com/contend/contend/internal/output/markdown"
	"github.com/contend/contend/internal/output/text"
	"github.com/contend/contend/internal/output/view"
	"github.com/contend/contend/internal/run/result"
)

// A Format is a way of writing results.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	CSV      Format = "csv"
	HTML     Format = "html"
	SARIF    Format = "sarif"
)

// Formats lists those that every result has.
var Formats = []Format{Text, Markdown, JSON, CSV, HTML}

// Options say how to write.
type Options struct {
	Format Format
	text.Terminal
	// All shows the rows that would be folded away.
	All bool
	// Attached holds the samples and profiles that HTML draws, if there are any.
	Attached attach.Set
}

// Each of these writes the result of one command. Compare writes those of demo and canary too.
var (
	Compare = writer(view.Compare, export.Compare)
	Stat    = writer(view.Stat, export.Stat)
	Explain = writer(view.Explain, export.Explain)
	Scale   = writer(view.Scale, export.Scale)
	Load    = writer(view.Load, export.Load)
	Lab     = writer(view.Lab, export.Lab)
	Bisect  = writer(view.Bisect, export.Bisect)
	History = writer(view.History, export.History)
	Runs    = writer(view.Runs, export.Runs)
	// LabEnding writes what follows the experiments, where LabExperiment has written each.
	LabEnding = writer(view.LabEnding, export.Lab)
)

// Vet writes the result of vet, which alone has SARIF.
func Vet(w io.Writer, res *result.Vet, opts Options) error {
	if opts.Format == SARIF {
		return export.SARIF(w, res)
	}
	return writer(view.Vet, export.Vet)(w, res, opts)
}

// LabExperiment writes the text of one experiment, so that a long run can show each as it ends.
func LabExperiment(w io.Writer, e result.Experiment, opts Options) error {
	if err := text.Write(w, view.LabExperiment(e), opts.Terminal); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func writer[R any](
	layOut func(R, view.Options) *doc.Document, records func(R) export.Records,
) func(io.Writer, R, Options) error {
	return func(w io.Writer, res R, opts Options) error {
		document := func(medium view.Medium) *doc.Document {
			return layOut(res, view.Options{Medium: medium, All: opts.All, Attached: opts.Attached})
		}
		switch opts.Format {
		case JSON:
			return export.JSON(w, res)
		case CSV:
			return csv.NewWriter(w).WriteAll(records(res))
		case HTML:
			return html.Write(w, document(view.Page))
		case Markdown:
			return markdown.Write(w, document(view.Comment))
		}
		return text.Write(w, document(view.Terminal), opts.Terminal)
	}
}
