package render

import (
	"strings"

	"github.com/contend/contend/internal/htmlpage"
	"github.com/contend/contend/internal/result"
)

func labHTML(s *sheet, res *result.Lab) {
	s.open(res.Header, res.Outcome(), labSummary(res), plain)
	if labWasRun(res) && len(res.Experiments) > 1 {
		s.Add("Outcomes", s.table(outcomeCells(res)))
	}
	if len(res.Choices) > 0 {
		s.Add(choicesTitle, s.table(choiceCells(res.Choices)), aside(choicesNote))
	}
	for _, group := range byTopic(res) {
		var cards blockList
		for _, e := range group {
			cards = append(cards, s.experiment(e))
		}
		s.Add(group[0].Topic, cards...)
	}
	s.close(res.Header)
}

func (s *sheet) experiment(e result.Experiment) htmlpage.Card {
	body := blockList{htmlpage.Text{Strong: "Claim:", Text: e.Claim}, aside(e.Setup)}
	if len(e.Figures) > 0 {
		body = append(body, s.table(figureCells(e.Figures)))
	}
	for _, c := range e.Curves {
		body = append(body, htmlpage.Fold{Title: curveTitle(c), Blocks: s.curve(c)})
	}
	body = append(body, htmlpage.Facts{{"Rule", e.Rule}, {"Advice", e.Advice}})
	for _, file := range e.Code {
		body = append(body, htmlpage.Fold{Title: file.Path, Blocks: blockList{htmlpage.Code(file.Text)}})
	}
	return htmlpage.Card{Title: strings.TrimSuffix(e.ID+": "+string(e.Outcome), ": "), Tone: tones[rulingStyles[e.Outcome]], Blocks: body}
}
