package report

import (
	"path/filepath"

	"github.com/contend/contend/internal/run/result"
	"github.com/contend/contend/internal/run/store"
)

var statuses = map[result.Outcome]result.Status{
	result.Passed: result.StatusPassed, result.GateFailed: result.StatusGateFailed, result.NotDone: result.StatusNotDone,
}

// List describes the saved runs, the newest first. One that cannot be opened is listed as damaged.
func List(runs store.Store) *result.Runs {
	res := &result.Runs{Header: result.NewHeader("report"), Runs: []result.SavedRun{}}
	folders, latest := runs.Folders()
	for _, folder := range folders {
		run := result.SavedRun{Name: folder, Folder: folder, Latest: folder == latest, Args: []string{}}
		if filepath.Dir(filepath.Dir(folder)) == runs.Dir {
			run.Name = filepath.Base(folder)
		}
		if record, err := runs.Open(folder); err != nil {
			run.Status, run.Problem = result.StatusDamaged, err.Error()
		} else {
			run.Command, run.Args, run.Started = record.Command, append(run.Args, record.Args...), record.Started
			run.Seconds, run.Status = record.Header().Seconds, statuses[record.Outcome()]
			if record.Header().Incomplete {
				run.Status = result.StatusUnfinished
			}
		}
		res.Runs = append(res.Runs, run)
	}
	return res
}
