package render

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/contend/contend/internal/result"
)

// The types below are the part of SARIF 2.1.0 that code scanning reads.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Bases       map[string]sarifFile `json:"originalUriBaseIds"`
	Invocations []sarifInvocation    `json:"invocations"`
	Results     []sarifResult        `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifInvocation struct {
	Successful bool          `json:"executionSuccessful"`
	Problems   []sarifNotice `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotice struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	Rule      string `json:"ruleId"`
	RuleIndex int    `json:"ruleIndex"`
	sarifNotice
	Locations [1]struct {
		Physical struct {
			File   sarifFile `json:"artifactLocation"`
			Region struct {
				Line   int `json:"startLine"`
				Column int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
}

type sarifFile struct {
	URI  string `json:"uri"`
	Base string `json:"uriBaseId,omitempty"`
}

// In a message, brackets make links and braces make placeholders.
var sarifEscaper = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifOf(res *result.Vet) sarifLog {
	const base = "%SRCROOT%"
	root := url.URL{Scheme: "file", Path: "/" + strings.Trim(filepath.ToSlash(res.Root), "/") + "/"}
	run := sarifRun{Bases: map[string]sarifFile{base: {URI: root.String()}}, Results: []sarifResult{}}
	run.Tool.Driver.Name = "contend"
	for _, c := range res.Checks {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{c.Name, sarifText{c.Summary}, sarifText{c.Advice}, sarifText{c.Advice}})
	}
	invocation := sarifInvocation{Successful: res.Outcome() != result.NotDone}
	for _, f := range res.Failures {
		invocation.Problems = append(invocation.Problems, sarifNotice{"error", sarifText{sarifEscaper.Replace(f.Message)}})
	}
	run.Invocations = []sarifInvocation{invocation}
	for _, d := range res.Diagnostics {
		if d.Fixed {
			continue
		}
		r := sarifResult{Rule: d.Check, sarifNotice: sarifNotice{"warning", sarifText{sarifEscaper.Replace(d.Message)}}}
		r.RuleIndex = slices.IndexFunc(res.Checks, func(c result.Check) bool { return c.Name == d.Check })
		at := &r.Locations[0].Physical
		at.File = sarifFile{(&url.URL{Path: d.File}).String(), base}
		at.Region.Line, at.Region.Column = d.Line, d.Column
		run.Results = append(run.Results, r)
	}
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}
