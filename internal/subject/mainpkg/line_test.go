package mainpkg

import (
	"fmt"
	"strings"
	"testing"
)

func TestALineIsSplitAndNothingExpanded(t *testing.T) {
	for text, want := range map[string]string{
		"./cmd/api -addr {addr}":            `[] ./cmd/api ["-addr" "{addr}"]`,
		`LEVEL=warn . -name 'two words' ""`: `["LEVEL=warn"] . ["-name" "two words" ""]`,
		"./tool $HOME *.txt ~ -o=a=b":       `[] ./tool ["$HOME" "*.txt" "~" "-o=a=b"]`,
		`./tool '$(date)' "a;b" 'c|d'`:      `[] ./tool ["$(date)" "a;b" "c|d"]`,
	} {
		line, err := ParseLine(text)
		if got := fmt.Sprintf("%q %s %q", line.Env, line.Package, line.Args); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestALineThatNeedsAShellOrAnotherFormIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "name a main package",
		"LEVEL=warn":       "name a main package",
		"./tool 'open":     "not closed",
		"./tool | wc":      "no shell",
		"./tool; rm x":     "no shell",
		"go run ./cmd/api": "leave out the go command",
		"./main.go":        "name its folder",
		"./cmd/...":        "not one package",
		"-race ./tool":     "not one package",
	} {
		if line, err := ParseLine(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %+v, %v; want %q", text, line, err, want)
		}
	}
}

func TestANameSkipsTheMajorVersion(t *testing.T) {
	for pkg, want := range map[string]string{"./cmd/api": "api", ".": "shop", "example.com/yq/v4": "yq"} {
		if got := (Line{Package: pkg}).Name("/src/shop"); got != want {
			t.Errorf("%s is called %s, want %s", pkg, got, want)
		}
	}
}
