package measure

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/stairwell/stairwell/diag/text"
)

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.\n\n", r.headline())

	rows := []string{"check\trung\tran\tcaught\tfirst\tonly\tp50\tp95\tpoints/s"}
	for _, c := range r.Checks {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s",
			text.Line(c.ID), c.Rung, c.Ran, c.Caught, c.Marginal, c.Only, seconds(c.P50), seconds(c.P95), figure(c.PointsPerSecond)))
	}
	writeTable(&b, rows)

	fmt.Fprintf(&b, "\nChecking time for a task of %g attempts, from side by side to one at a time:\n\n", r.Attempts)
	rows = []string{"layout\ttime\tcaught before CI\trungs"}
	for _, l := range r.layouts() {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%s", l.Name, l.Time(), l.Caught, text.Line(l.Outline())))
	}
	writeTable(&b, rows)

	b.WriteByte('\n')
	for _, line := range r.advice() {
		fmt.Fprintln(&b, text.Line(line))
	}
	for _, l := range r.lists() {
		fmt.Fprintf(&b, "\n%s:\n", l.Title)
		for _, item := range l.Items {
			fmt.Fprintf(&b, "  %s\n", text.Line(item))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeTable(b *strings.Builder, rows []string) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(rows, "\n"))
	_ = table.Flush() // a Builder never fails
}

// The rest is the wording that the text and the page share.

func (r *Report) headline() string {
	s := fmt.Sprintf("%d of %s caught, %d escaped", r.Faults-len(r.Escaped)-len(r.Undecided), text.Count(r.Faults, "fault"), len(r.Escaped))
	if len(r.Undecided) > 0 {
		s += fmt.Sprintf(", %d undecided", len(r.Undecided))
	}
	if len(r.Skipped) > 0 {
		s += fmt.Sprintf("; %d more skipped", len(r.Skipped))
	}
	return s
}

type namedLayout struct {
	Layout
	Name string
}

func (r *Report) layouts() []namedLayout {
	return []namedLayout{{r.Today, "today"}, {r.Proposed, "proposed"}, {r.Everything, "everything"}}
}

// Time gives the range that a task's checking time lies in.
func (l namedLayout) Time() string {
	if seconds(l.Seconds) == seconds(l.Serial) {
		return seconds(l.Seconds)
	}
	return seconds(l.Seconds) + " to " + seconds(l.Serial)
}

// Outline lists the rungs on one line.
func (l namedLayout) Outline() string {
	if l.Name == "everything" {
		return "all checks on every attempt"
	}
	var rungs []string
	for _, rung := range l.Rungs {
		rungs = append(rungs, fmt.Sprintf("%d: %s", rung.ID, strings.Join(rung.Checks, ", ")))
	}
	return strings.Join(rungs, " | ")
}

func (r *Report) advice() []string {
	var lines []string
	for _, m := range r.Moves {
		line := fmt.Sprintf("Move %s from rung %d to rung %d.", m.Check, m.From, m.To)
		if m.To >= ciRung {
			line += " The loop catches its faults without it, unless the corpus lacks the kind that it is for."
		}
		lines = append(lines, line)
	}
	if lines == nil {
		lines = []string{fmt.Sprintf("Keep the rungs as they are: no move saves %g%% of the time without a loss.", 100*moveCost)}
	}
	if n := r.Everything.Caught - r.Proposed.Caught; n > 0 {
		lines = append(lines, fmt.Sprintf("That leaves %s for CI to catch.", text.Count(n, "fault")))
	}
	return lines
}

type list struct {
	Title string
	Items []string
}

func (r *Report) lists() []list {
	var lists []list
	add := func(title string, items []string) {
		if len(items) > 0 {
			lists = append(lists, list{title, items})
		}
	}
	var unverified, skipped []string
	for _, t := range r.Trials {
		for _, result := range t.Results {
			if result.Outcome == Unverified {
				unverified = append(unverified, t.Fault+": "+result.Error)
			}
		}
	}
	for _, s := range r.Skipped {
		skipped = append(skipped, s.Fault+": "+s.Why)
	}
	add("Escaped", r.Escaped)
	add("Checks that could not run", unverified)
	add("Patches that do not apply", skipped)
	return lists
}

func seconds(s float64) string {
	if s > 0 && s < 0.1 {
		return figure(s*1000) + "ms"
	}
	return figure(s) + "s"
}

// figure keeps about three digits, which is all that a timing has.
func figure(x float64) string {
	decimals := 2
	if x >= 100 || x == 0 {
		decimals = 0
	} else if x >= 10 {
		decimals = 1
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
