package template

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func tableOf(t *testing.T, text string) *Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	table, err := ReadTable(path)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// texts are those of the first requests.
func texts(t *testing.T, c Compiler, text string, format Format, count int64) (all []string) {
	t.Helper()
	compiled, err := c.Compile("body", text, format)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for n := range count {
		all = append(all, string(compiled.Text(Draw{Number: n, Turn: n})))
	}
	return all
}

func TestAValueIsEscapedForItsPlace(t *testing.T) {
	c := Compiler{Table: tableOf(t, "v,n,path\n\"a/b c&\"\"d\"\"<é>\\\",12,a/b%20c\n")}
	for _, test := range []struct {
		format     Format
		text, want string
	}{
		{URI, "/{{csv v}}?q={{csv v}}", "/a%2Fb%20c&%22d%22%3C%C3%A9%3E%5C?q=a%2Fb+c%26%22d%22%3C%C3%A9%3E%5C"},
		{URI, "/{{raw path}}", "/a/b%20c"},
		{Header, "x {{csv v}}", `x a/b c&"d"<é>\`},
		{JSON, `{"\"":"{{csv v}}","n":{{csv n}}}`, `{"\"":"a/b c&\"d\"<é>\\","n":12}`},
		{XML, `<a b="{{csv v}}"/>`, `<a b="a/b c&amp;&#34;d&#34;&lt;é&gt;\"/>`},
		{Form, "a={{ csv \"v\" }}", "a=a%2Fb+c%26%22d%22%3C%C3%A9%3E%5C"},
		{Plain, `{{"{{"}}seq}} {{{seq 7}}}`, "{{seq}} {7}"},
	} {
		if got := texts(t, c, test.text, test.format, 1)[0]; got != test.want {
			t.Errorf("%s gives %s, want %s", test.text, got, test.want)
		}
	}
}

func TestBodyFormat(t *testing.T) {
	for given, want := range map[[2]string]Format{
		{"application/vnd.api+json; charset=utf-8", "{{raw doc}}"}: JSON,
		{"application/soap+xml", ""}:                               XML,
		{"application/x-www-form-urlencoded", "a=1"}:               Form,
		{"", "\n {\"a\": 1}"}:                                      JSON,
		{"", "{{csv name}} says"}:                                  Plain,
	} {
		if got := BodyFormat(given[0], given[1]); got != want {
			t.Errorf("%q: got %v, want %v", given, got, want)
		}
	}
}

func TestRandomNumbersCoverTheirRangeEvenlyAndApart(t *testing.T) {
	counts := map[[2]int]int{}
	for _, text := range texts(t, Compiler{Seed: 1}, "[{{rand -1 1}},{{rand -1 1}}]", JSON, 9000) {
		var pair [2]int
		if err := json.Unmarshal([]byte(text), &pair); err != nil {
			t.Fatal(err)
		}
		counts[pair]++
	}
	for pair, count := range counts {
		if len(counts) != 9 || count < 900 || count > 1100 || max(pair[0], -pair[0]) > 1 {
			t.Fatalf("got %v", counts)
		}
	}
}

func TestTheSeedRepeatsARun(t *testing.T) {
	const text = "{{uuid}} {{rand -9223372036854775808 9223372036854775807}}"
	first := texts(t, Compiler{Seed: 1}, text, Plain, 1000)
	if !slices.Equal(first, texts(t, Compiler{Seed: 1}, text, Plain, 1000)) {
		t.Error("one seed gave two runs")
	}
	valid := regexp.MustCompile(`^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12} -?\d+$`)
	seen := map[string]bool{}
	for _, text := range append(first, texts(t, Compiler{Seed: 2}, text, Plain, 1000)...) {
		if id := text[:36]; !valid.MatchString(text) || seen[id] {
			t.Fatalf("%s is not valid, or not new", text)
		}
		seen[text[:36]] = true
	}
}

func TestANameSharesAValue(t *testing.T) {
	words := strings.Fields(texts(t, Compiler{}, "{{uuid a}} {{uuid a}} {{uuid b}} {{uuid}} {{uuid}}", Plain, 1)[0])
	if words[0] != words[1] || len(slices.Compact(words)) != 4 {
		t.Errorf("got %v", words)
	}
}

func TestABadTemplateIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": {{sequence}}}": "line 2: {{sequence}}: a placeholder is one of",
		"[1,\n2,\n{{seq]\n}}":     "line 3: a {{ has no }}",
		"[{{}}]":                  "a placeholder is one of",
		"[{{rand 9 1}}]":          "the lowest and the highest",
		"[{{seq one}}]":           "{{seq 1000}}",
		"[{{uuid}}]":              "put it in quotes",
		"[{{csv a}}]":             "name their file with --csv",
	} {
		if _, err := new(Compiler).Compile("body", text, JSON); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestATableAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":       "id,name\n1,\" a,b\"\n2,é\n",
		"Excel":       "\ufeffsep=;\r\nID;Name;;\r\n1;\" a,b\";;\r\n;;;\r\n2;é;;",
		"tabs":        "id\tnote\tname\n1\t\t\" a,b\"\n2\t\té\n",
		"a title":     "\"Our\" users,\nname,\n\nid,name\n1,\" a,b\"\n2,é\n",
		"typed":       "id , name\n1 , \" a,b\"\n\n2 , é \n",
		"two, joined": "id,name\n1,\" a,b\"\nid,name\n2,é\n",
		"old Mac":     "id,name\r1,\" a,b\"\r2,é\r",
	} {
		got := texts(t, Compiler{Table: tableOf(t, text)}, "{{csv id}}:{{csv name}}", Plain, 3)
		if !slices.Equal(got, []string{"1: a,b", "2:é", "1: a,b"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestABadTableIsNamedWithItsLine(t *testing.T) {
	for _, test := range []struct {
		table  string
		format Format
		want   string
	}{
		{"", Plain, "it has no header"},
		{"a,v\n", Plain, "no rows below its header on line 1"},
		{"a,b\nv,1\n", Plain, "line 1 has no column v; it has a, b"},
		{"hunter22\n", Plain, "must begin with the columns' names"},
		{"v,v\n1,2\n", Plain, "the column v twice"},
		{"a,v\n1,2\n3\n", Plain, "line 3 ends before the column v"},
		{"a,v\n1,hunter,2\n", Plain, "line 2 has more cells"},
		{"v\n1\n\"hunter\n2\n", Plain, "line 3: extraneous or missing \""},
		{"v\n1\n\"hunter\r\nX: 1\"\n", Header, "line 3: its v has a line break"},
		{"v\n1\n\"1, \"\"hunter\"\": true\"\n", JSON, "line 3: its v is not a JSON value"},
	} {
		_, err := (&Compiler{Table: tableOf(t, test.table)}).Compile("body", "{{csv v}}", test.format)
		if err == nil || !strings.Contains(err.Error(), "rows.csv: ") || !strings.Contains(err.Error(), test.want) ||
			strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %q", test.table, err, test.want)
		}
	}
}
