package testbin

import (
	"os"
	"testing"

	"github.com/contend/contend/internal/checkout"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A linker that ignored the seed would turn the luck of one layout into verdicts.
func TestEachSeedIsAnotherLayoutWithOrWithoutReplay(t *testing.T) {
	workspace := must(checkout.Open(t.TempDir(), t.TempDir()))
	t.Cleanup(func() { _ = workspace.Close() })
	tree := must(workspace.NewTree("new"))
	for name, text := range map[string]string{"go.mod": "module m\n", "m_test.go": "package m\n"} {
		if err := os.WriteFile(tree.Path(name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := workspace.Settle([]*checkout.Tree{tree}, ""); err != nil {
		t.Fatal(err)
	}
	b := &Builder{Tree: tree}
	program := must(b.Compile(t.Context(), must(b.List(t.Context(), Pattern{".", "."}))[0]))
	link := func(seed int64) string {
		if err := Link(t.Context(), []*Program{program}, seed); err != nil {
			t.Fatal(err)
		}
		return must(checkout.Digest(program.binary))
	}
	first, second := link(1), link(2)
	if program.linker == nil || first == second || first == program.Digest || first != link(1) {
		t.Errorf("replaying %q does not give one layout for each seed", program.linker)
	}
	program.linker = []string{"no-such-linker", "input"}
	if fallback := link(3); fallback == program.Digest || program.linker != nil {
		t.Error("the go command did not take over from a broken replay")
	}
}
