package measure

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/stairwell/stairwell/diag/text"
)

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.\n\n", r.headline())

	writeTable(&b, "check\trung\tran\tcaught\tfirst\tonly\tp50\tp95\tpoints/s", r.checkRows())
	fmt.Fprintf(&b, "\nChecking time for a task of %g attempts, from side by side to one at a time:\n\n", r.Attempts)
	writeTable(&b, "layout\ttime\tcaught before CI\trungs", r.layoutRows())

	b.WriteByte('\n')
	for _, line := range r.advice() {
		fmt.Fprintln(&b, text.Line(line))
	}
	for _, l := range r.lists() {
		fmt.Fprintf(&b, "\n%s:\n", l.title)
		for _, item := range l.items {
			fmt.Fprintf(&b, "  %s\n", text.Line(item))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeTable(b *strings.Builder, headings string, rows [][]string) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, headings)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a Builder never fails
}

// The rest is the wording that the text and the page share.

func (r *Report) headline() string {
	caught := r.Faults - len(r.Escaped) - len(r.Undecided)
	s := fmt.Sprintf("%d of %s caught, %d escaped", caught, text.Count(r.Faults, "fault"), len(r.Escaped))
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
	name string
}

func (r *Report) layouts() []namedLayout {
	return []namedLayout{{r.Today, "today"}, {r.Proposed, "proposed"}, {r.Everything, "everything"}}
}

func (r *Report) checkRows() (rows [][]string) {
	for _, c := range r.Checks {
		row := []string{c.ID}
		for _, n := range []int{c.Rung, c.Ran, c.Caught, c.Marginal, c.Only} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, append(row, seconds(c.P50), seconds(c.P95), figure(c.PointsPerSecond)))
	}
	return rows
}

// layoutRows gives the range that a task's checking time lies in, and the rungs on one line.
func (r *Report) layoutRows() (rows [][]string) {
	for _, l := range r.layouts() {
		span := strings.Join(slices.Compact([]string{seconds(l.Seconds), seconds(l.Serial)}), " to ")
		var rungs []string
		for _, rung := range l.Rungs {
			rungs = append(rungs, fmt.Sprintf("%d: %s", rung.ID, strings.Join(rung.Checks, ", ")))
		}
		if l.name == "everything" {
			rungs = []string{"all checks on every attempt"}
		}
		rows = append(rows, []string{l.name, span, strconv.Itoa(l.Caught), strings.Join(rungs, " | ")})
	}
	return rows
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
	title string
	items []string
}

// lists returns those that are not empty.
func (r *Report) lists() []list {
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
	return slices.DeleteFunc([]list{
		{"Escaped", r.Escaped}, {"Checks that could not run", unverified}, {"Patches that do not apply", skipped},
	}, func(l list) bool { return len(l.items) == 0 })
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
