package measure

import (
	_ "embed" // for the page's style
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

//go:embed page.css
var style string

// WriteHTML writes the report as one page that loads nothing and has no script.
func (r *Report) WriteHTML(w io.Writer) error {
	var p page
	p.printf(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>What each check earns</title>
`)
	p.WriteString("<style>\n" + style + "</style>\n")
	p.printf("<main>\n<h1>What each check earns</h1>\n<p>%s.</p>\n<h2>Faults caught against seconds spent</h2>\n", r.headline())
	p.plot(r)
	p.layouts(r)
	p.checks(r)
	for _, l := range r.lists() {
		p.printf("<h2>%s</h2>\n<ul>\n", l.title)
		for _, item := range l.items {
			p.printf("<li>%s</li>\n", item)
		}
		p.printf("</ul>\n")
	}
	p.trials(r)
	p.printf("</main>\n</html>\n")
	_, err := io.WriteString(w, p.String())
	return err
}

// A page is HTML under construction. It does without html/template, whose
// tables are built when a program starts, on every run of every command.
type page struct{ strings.Builder }

// printf writes markup, and escapes every string that goes into it.
func (p *page) printf(markup string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(text.Plain(s))
		}
	}
	fmt.Fprintf(p, markup, args...)
}

// table writes rows whose first cell is their heading.
func (p *page) table(class string, rows [][]string, headings ...string) {
	defer p.openTable(class, headings)()
	for _, row := range rows {
		p.printf(`<tr><th scope="row">%s</th>`, row[0])
		for _, cell := range row[1:] {
			p.printf("<td>%s</td>", cell)
		}
		p.printf("</tr>\n")
	}
}

func (p *page) openTable(class string, headings []string) (end func()) {
	p.printf(`<div class="scroll"><table class="%s">`+"\n<tr>", class)
	for _, h := range headings {
		p.printf(`<th scope="col">%s</th>`, h)
	}
	p.printf("</tr>\n")
	return func() { p.printf("</table></div>\n") }
}

func (p *page) layouts(r *Report) {
	p.printf("<h2>Checking time for a task of %g attempts</h2>\n", r.Attempts)
	p.table("layouts", r.layoutRows(), "Layout", "Time", "Caught before CI", "Rungs")
	p.printf(`<p class="note">A range runs from a rung's checks side by side to the same checks one at a time.</p>` + "\n")
	for _, line := range r.advice() {
		p.printf(`<p class="advice">%s</p>`+"\n", line)
	}
}

func (p *page) checks(r *Report) {
	p.printf("<h2>Checks</h2>\n")
	p.table("checks", r.checkRows(), "Check", "Rung", "Ran", "Caught", "First", "Only", "p50", "p95", "Points/s")
	p.printf(`<p class="note">First: caught, and by no earlier check. Only: caught, and by no other check.
Points/s: first catches as a percentage of all faults, over p50.</p>` + "\n")
}

func (p *page) trials(r *Report) {
	p.printf("<h2>Every fault</h2>\n")
	headings := []string{"Fault"}
	for _, c := range r.Checks {
		headings = append(headings, c.ID)
	}
	defer p.openTable("trials", headings)()
	for _, t := range r.Trials {
		p.printf(`<tr><th scope="row">%s</th>`, t.Fault)
		for _, c := range r.Checks {
			if result := t.of(c.ID); result.Outcome == NotRun {
				p.printf(`<td class="not-run">not run</td>`)
			} else {
				p.printf(`<td class="%[1]s">%[1]s, %s</td>`, string(result.Outcome), seconds(result.Seconds))
			}
		}
		p.printf("</tr>\n")
	}
}
