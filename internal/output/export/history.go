package export

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contend/contend/internal/run/result"
)

// Bisect has a row for each cost that a culprit made worse, and then for each creep and unsettled stretch.
func Bisect(res *result.Bisect) Records {
	rows := header("package benchmark procs connections rate unit kind commit subject base change low high reason")
	for _, culprit := range res.Culprits {
		commit, subject := culprit.Commit, culprit.Subject
		if commit == "" {
			commit, subject = strings.Join(culprit.Candidates, " "), strings.Join(culprit.Subjects, "; ")
		}
		for _, c := range slices.Concat([]result.Comparison{culprit.Comparison}, culprit.Others) {
			rows.add(withLoad(c.ID, text(c.Unit), "culprit", text(commit), text(subject), text(culprit.Base),
				number(c.Change), number(c.Low), number(c.High), "")...)
		}
	}
	add := func(kind string, stretches []result.Stretch) {
		for _, s := range stretches {
			rows.add(withLoad(s.ID, text(s.Unit), kind, text(s.To), "", text(s.From),
				number(s.Change), number(s.Low), number(s.High), text(string(s.Reason)))...)
		}
	}
	add("creep", res.Creeps)
	add("unsettled", res.Unsettled)
	return rows
}

// History has a row for each point. Where a step was made, or merged, the row has its change.
func History(res *result.History) Records {
	rows := header("package benchmark procs connections rate unit commit tag subject ratio low high value inferred step")
	subjects := map[string]string{}
	for _, c := range res.Commits {
		subjects[c.Commit] = c.Subject
	}
	for _, s := range res.Series {
		for _, p := range s.Points {
			var step *float64
			for _, found := range s.Steps {
				if found.Place() == p.Commit && found.Change != nil {
					before := 0.0
					if step != nil {
						before = *step
					}
					step = result.Number((1+before)*(1+*found.Change) - 1)
				}
			}
			rows.add(withLoad(s.ID, text(s.Unit), text(p.Commit), text(p.Tag), text(subjects[p.Commit]),
				number(p.Ratio), number(p.Low), number(p.High), number(p.Value), strconv.FormatBool(p.Inferred), number(step))...)
		}
	}
	return rows
}

func withLoad(id result.ID, fields ...string) []string {
	var load [2]string
	if id.Connections > 0 || id.Rate > 0 {
		load = [2]string{strconv.Itoa(id.Connections), number(&id.Rate)}
	}
	return withID(id, append(load[:], fields...)...)
}

// Runs has a row for each saved run.
func Runs(res *result.Runs) Records {
	rows := header("name folder started seconds command args status")
	for _, r := range res.Runs {
		var started string
		if !r.Started.IsZero() {
			started = r.Started.Format(time.RFC3339)
		}
		rows.add(text(r.Name), text(r.Folder), started, number(&r.Seconds), text(r.Command),
			text(strings.Join(r.Args, " ")), string(r.Status))
	}
	return rows
}
