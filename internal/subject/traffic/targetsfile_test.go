package traffic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contend/contend/internal/subject/traffic/template"
)

func TestTargetsShareABody(t *testing.T) {
	body := writeFile(t, "body.bin", string(make([]byte, 100_000)))
	file := writeFile(t, "targets", strings.Repeat("POST http://localhost/\n@"+body+"\n", 50))
	client := open(t, Spec{Targets: file, Template: true}, "").Dial().(*http1)
	_, first := client.write(&client.requests[0], template.Draw{})
	for i := range client.requests {
		start, large := client.write(&client.requests[i], template.Draw{})
		if &large[0] != &first[0] {
			t.Fatalf("target %d has a copy of its own", i)
		}
		if !strings.HasSuffix(string(start), "Content-Length: 100000\r\n\r\n") {
			t.Fatalf("target %d has the header %q", i, start)
		}
	}
}

func TestBothFormatsOfTargets(t *testing.T) {
	const text = "\ufeff# weight: 3\r\nget http://localhost/a\r\nAccept: text/plain\r\n\r\n" +
		`{"method":"POST","url":"http://localhost/b","body":"aGk=","weight":2}`
	targets, err := Spec{}.parseTargets(strings.NewReader(text))
	if err != nil || len(targets) != 2 {
		t.Fatal(targets, err)
	}
	if a := targets[0]; a.Method != "GET" || a.Weight != 3 || a.Header.Get("Accept") != "text/plain" {
		t.Errorf("the first is %+v", a)
	}
	if b := targets[1]; b.URL.Path != "/b" || b.Weight != 2 || string(b.Body) != "hi" {
		t.Errorf("the second is %+v", b)
	}
}

func TestABadTargetsFileIsRefusedWhole(t *testing.T) {
	const good = "GET http://localhost/\n"
	for text, want := range map[string]string{
		"":                               "no targets",
		good + "http://localhost/":       "line 2: expected a method",
		good + "GET http://localhost:0/": "line 2: the URL's port",
		good + "# weight: 0":             "line 2: a weight",
		good + "# weight: 2":             "no target after it",
		"# weight: 2\rGET /a\rGET /b\r":  "line 1: it has a carriage return",
		good + "G\x00E\x00T\x00":         "line 2 has zero bytes",
		good + "Name: caf\xe9":           "line 2 is not UTF-8",
	} {
		targets, err := Spec{}.parseTargets(strings.NewReader(text))
		if targets != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, targets, err, want)
		}
	}
}

func TestTargetsAreGroupedByRoute(t *testing.T) {
	text := "GET /sleep/10\nGET /sleep/100\n# group: search\nPOST /graphql\nGET /users/{{rand 1 9}}?q={{seq}}\n"
	for i := range 100 {
		text += fmt.Sprintf("GET /v2/items/%d.json\nPUT /v2/orders/%08x-0000-4000-8000-00000000000a/lines\n", i, i)
	}
	got := open(t, Spec{Targets: writeFile(t, "targets", text), Template: true}, "http://localhost").Mix.Routes
	want := []string{
		"GET /sleep/10", "GET /sleep/100", "search", "GET /users/{{rand 1 9}}", "GET /v2/items/{id}.json",
		"PUT /v2/orders/{id}/lines",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
