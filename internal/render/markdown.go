package render

import (
	"fmt"
	"strings"

	"github.com/contend/contend/internal/result"
)

// A document is Markdown as GitHub renders it.
type document struct{ strings.Builder }

// paragraph starts with a tag so that no text can open a heading or a list.
func (d *document) paragraph(text string) {
	escaped := markdownText(text)
	if strings.IndexAny(escaped, "-+=0123456789 ") == 0 {
		escaped = "<span></span>" + escaped
	}
	d.WriteString(escaped + "\n\n")
}

func (d *document) block(text string) { d.WriteString(markdownBlock(text) + "\n") }

func (d *document) row(cells ...string) { d.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (d *document) folded(title string, body func()) {
	fmt.Fprintf(d, "<details><summary>%s</summary>\n\n", title)
	body()
	d.WriteString("</details>\n\n")
}

func (d *document) problems(h result.Header) {
	for _, f := range h.Failures {
		d.message("**Failed:** ", f.Message)
	}
	for _, warning := range h.Warnings {
		d.message("**Warning:** ", warning)
	}
}

func (d *document) message(lead, text string) {
	headline, output, _ := strings.Cut(text, "\n")
	d.WriteString(lead + markdownText(headline) + "\n\n")
	if output != "" {
		d.block(output)
	}
}

func compareMarkdown(res *result.Compare, opts Options) string {
	d := &document{}
	fmt.Fprintf(d, "### contend: %s\n\n", markdownText(strings.TrimSuffix(summary(res), ".")))
	d.paragraph(heading(res))
	for _, id := range res.Planned {
		d.paragraph(id.Package + " " + name(id))
	}
	shown, folded := split(entries(res.Comparisons), opts.All)
	d.comparisons(shown, opts.All)
	d.remarks(shown)
	d.problems(res.Header)
	if len(folded) > 0 {
		d.folded(markdownText(strings.Join(tally(folded), ", ")), func() {
			d.comparisons(folded, false)
			d.remarks(folded)
		})
	}
	if len(res.Unmeasured) > 0 {
		d.folded(fmt.Sprint(len(res.Unmeasured), " not measured"), func() {
			for _, line := range unmeasuredLines(res.Unmeasured, opts.All) {
				d.WriteString("- " + markdownText(line) + "\n")
			}
			d.WriteByte('\n')
		})
	}
	return strings.TrimRight(d.String(), "\n") + "\n"
}

func (d *document) comparisons(all []entry, allRows bool) {
	for _, group := range byPackage(all) {
		fmt.Fprintf(d, "**%s**\n\n", markdownText(group[0].Package))
		d.row("Benchmark", "Old", "New", "Change", "Verdict")
		d.row(":--", "--:", "--:", ":--", ":--")
		for _, e := range group {
			for _, c := range e.visible(allRows) {
				d.row(markdownText(e.label(c, "↳ ")), quantity(c.Old.Center, c.Unit), quantity(c.New.Center, c.Unit), change(c), markdownVerdict(c))
			}
		}
		d.WriteByte('\n')
	}
}

func markdownVerdict(c result.Comparison) string {
	if c.Verdict.IsChange() {
		return "**" + verdict(c) + "**"
	}
	return verdict(c)
}

func (d *document) remarks(all []entry) {
	for _, r := range remarks(all) {
		d.paragraph(r.text)
		if r.rerun != "" {
			d.block(r.rerun)
		}
	}
}
