package store

import (
	"slices"

	"github.com/contend/contend/internal/run/result"
)

// Folders lists the runs in the store, the newest first. The latest is among them even if --out put it elsewhere.
func (s Store) Folders() (folders []string, latest string) {
	for _, run := range s.newestFirst() {
		folders = append(folders, run.dir)
	}
	latest, _ = s.findLatest() // there may be none
	if latest != "" && !slices.Contains(folders, latest) {
		folders = slices.Insert(folders, 0, latest)
	}
	return folders, latest
}

// Outcome is that of whichever result the record holds.
func (r *Record) Outcome() result.Outcome { return r.result().Outcome() }
