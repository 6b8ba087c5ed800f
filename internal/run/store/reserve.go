package store

import (
	"os"
	"path/filepath"
	"time"

	"github.com/contend/contend/internal/run/result"
)

// A Reservation holds a run's folder from the moment that a command starts. If
// the command is killed while it builds, its run opens as an unfinished one,
// and an earlier run that passed does not stand in for it as the latest.
type Reservation struct {
	store  Store
	folder *Folder
	taken  bool

	made         []string // the folders that did not exist, innermost first
	latestBefore []byte
}

// Reserve saves an empty, unfinished run, which Create later hands over. It
// returns nil if it cannot: Create then says why, if the command saves at all.
func (d *Destination) Reserve() *Reservation {
	if d.Out != "" && checkFree(d.Out) != nil {
		return nil
	}
	r := &Reservation{store: d.Store}
	for dir := filepath.Clean(d.Out); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		r.made = append(r.made, dir)
	}
	r.latestBefore, _ = os.ReadFile(d.Store.latest()) // there may be none
	started := time.Now()
	var err error
	if r.folder, err = d.create(started); err != nil {
		return nil
	}
	if d.Out == "" {
		r.made = []string{r.folder.Dir}
	}
	// A later save reports what is wrong.
	if r.folder.Save(d.emptyRecord(started)) == nil {
		_ = d.Store.MarkLatest(r.folder)
	}
	d.reserved = r
	return r
}

// emptyRecord has no arguments, since their credentials are not all known yet.
func (d Destination) emptyRecord(started time.Time) *Record {
	r := Record{Command: d.Record.Command, Version: d.Record.Version, Flags: map[string]string{outFlag: d.Out}}
	r = r.Stamped(started, "", Redactor{})
	h := result.NewHeader(r.Command)
	h.Incomplete, h.Shard = true, d.Shard
	switch r.Command {
	case "explain":
		r.Explain = result.NewExplain(h)
	case "scale":
		r.Scale = result.NewScale(h)
	case "load":
		r.Load = result.NewLoad(h)
	case "lab":
		r.Lab = &result.Lab{Header: h, Experiments: []result.Experiment{}}
	case "bisect":
		r.Bisect = result.NewBisect(result.NewSearch(h))
	case "history":
		r.History = result.NewHistory(result.NewSearch(h))
	default:
		r.Compare = &result.Compare{
			Header: h, Old: result.Side{Label: "OLD"}, New: result.Side{Label: "NEW"},
			Comparisons: []result.Comparison{}, Unmeasured: []result.Unmeasured{},
		}
	}
	return &r
}

// Release ends a reservation, which may be nil. If the command saved nothing,
// as after bad input, all is left as it was before.
func (r *Reservation) Release() {
	if r == nil {
		return
	}
	r.folder.Close()
	if r.taken {
		return
	}
	// What cannot be removed stays as an unfinished run, which does no harm.
	if latest, _ := os.ReadFile(r.store.latest()); string(latest) == r.folder.Dir {
		if len(r.latestBefore) > 0 {
			_ = replace(r.store.latest(), r.latestBefore)
		} else {
			_ = os.Remove(r.store.latest())
		}
	}
	_ = os.Remove(filepath.Join(r.folder.Dir, RecordFile))
	_ = os.Remove(filepath.Join(r.folder.Dir, SlicesFile))
	if r.folder.lock != nil {
		_ = os.Remove(r.folder.lock.Path())
	}
	for _, dir := range r.made {
		_ = os.Remove(dir) // only if it is empty
	}
}
