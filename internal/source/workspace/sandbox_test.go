package workspace_test

import (
	"os"
	"testing"
)

func TestASandboxUndoesWhatAProgramWrote(t *testing.T) {
	r := newRepo(t)
	for _, name := range []string{"kept.txt", "edited.txt", "data/removed.txt"} {
		r.write(name, name)
	}
	box, err := r.checkOut(r.commit())[0].Sandbox(t.Context())
	r.check(err)
	r.check(os.WriteFile(box.Path("edited.txt"), []byte("spoilt"), 0o666))
	r.check(os.RemoveAll(box.Path("data")))
	r.check(os.MkdirAll(box.Path("out/deep"), 0o777))

	for _, want := range []bool{true, false} {
		if changed, err := box.Reset(); err != nil || changed != want {
			t.Fatalf("got %v, %v; want %v", changed, err, want)
		}
	}
	for _, name := range []string{"kept.txt", "edited.txt", "data/removed.txt"} {
		r.wantFile(box.Tree, name, name)
	}
	if _, err := os.Stat(box.Path("out")); err == nil {
		t.Error("its output is still there")
	}
}
