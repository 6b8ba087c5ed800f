package view

import (
	"cmp"
	"strings"

	"github.com/contend/contend/internal/output/doc"
	"github.com/contend/contend/internal/run/result"
)

var statusTones = map[result.Status]doc.Tone{
	result.StatusGateFailed: doc.Bad, result.StatusNotDone: doc.Unsure,
	result.StatusUnfinished: doc.Unsure, result.StatusDamaged: doc.Bad,
}

// Runs lays out the list of saved runs.
func Runs(res *result.Runs, opts Options) *doc.Document {
	answer := plural(len(res.Runs), "saved run") + ". Print one with 'contend report NAME'."
	if len(res.Runs) == 0 {
		answer = "No run has been saved yet; make one with 'contend compare'."
	}
	v := start(opts, res.Header, res.Outcome(), answer, doc.Plain)
	t := doc.NewTable("NAME", "STARTED", ">TOOK", "STATUS", "COMMAND")
	t.Columns[1].Spare, t.Columns[4].Elastic = true, true // a name begins with the time
	var problems doc.List
	for _, r := range res.Runs {
		row := t.Add(r.Name, "", "", spaced(r.Status), cmp.Or(strings.Join(r.Args, " "), r.Command))
		row.Cells[3].Tone = statusTones[r.Status]
		if r.Problem != "" {
			problems = append(problems, r.Problem)
			continue
		}
		row.Cells[1].Text, row.Cells[2].Text = r.Started.Local().Format("2006-01-02 15:04"), duration(r.Seconds)
	}
	if len(t.Rows) > 0 {
		v.Add("Runs", t)
	}
	v.Append("Damaged", problems)
	return v.Document
}
