package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/verifier"
)

func (a *app) laneShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show NAME...", Short: "Print a lane's card: what was tried, what remains, and what you can do",
		ValidArgsFunction: a.completeLanes,
	}
	format, chosen := formatFlag(cmd), stateFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.inFleet(cmd.Context(), func(f Fleet) error {
			return eachLane(cmd.Context(), f, args, chosen, func(name string) error {
				card, err := f.Card(cmd.Context(), name)
				switch {
				case err != nil:
					return err
				case format.value == "json":
					return a.printJSON(card)
				}
				_, err = io.WriteString(a.Stdout, cardText(card))
				return err
			})
		})
	}
	return cmd
}

func cardText(c lane.Card) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Lane %s: %s for %s, owner %s\n", c.Name, c.State, age(time.Since(c.Since)), c.Owner)
	section(&b, "", cardFacts(c))
	section(&b, "Tried", cardTries(c))
	section(&b, "Files", plainLines(c.Changed))
	if c.Said != "" {
		section(&b, "The agent's last words", plainLines(strings.Split(c.Said, "\n")))
	}
	section(&b, "Notes", plainLines(c.Notes))
	if c.Verdict.Review {
		section(&b, "To review", cardFindings(c))
	} else {
		section(&b, "Remaining", cardFindings(c))
	}
	commands := c.Commands
	if c.Diff != "" {
		commands = append([]string{c.Diff}, commands...)
	}
	section(&b, "You can", commands)
	return text.Inert(b.String())
}

func plainLines(texts []string) (lines []string) {
	for _, s := range texts {
		lines = append(lines, text.Line(s))
	}
	return lines
}

// section writes indented lines, and aligns the columns that tabs mark in them.
func section(b *strings.Builder, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	if b.WriteString("\n"); title != "" {
		b.WriteString(title + ":\n")
	}
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		fmt.Fprintln(table, "  "+line)
	}
	_ = table.Flush() // a Builder does not fail
	for line := range strings.Lines(aligned.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func cardFacts(c lane.Card) (lines []string) {
	fact := func(name, value string) {
		if value != "" {
			lines = append(lines, name+"\t"+text.Line(value))
		}
	}
	fact("task", text.Head(c.Task, 300))
	fact("why", c.Reason.String())
	fact("trouble", string(c.Trouble))
	if !c.State.Ended() && !strings.HasPrefix(c.Next, "checks lane show ") {
		fact("next", c.Next)
	}
	if !c.Deadline.IsZero() {
		fact("deadline", "in "+age(time.Until(c.Deadline)))
	}
	fact("target", c.Target)
	fact("adopted", c.Adopted)
	fact("branch", c.Branch)
	fact("worktree", c.Worktree)
	if c.CostUSD > 0 {
		fact("cost", fmt.Sprintf("$%.2f", c.CostUSD))
	}
	fact("log", c.Log)
	return lines
}

func cardTries(c lane.Card) (lines []string) {
	for _, try := range c.Tried {
		cost := ""
		if try.CostUSD > 0 {
			cost = fmt.Sprintf(" $%.2f", try.CostUSD)
		}
		result := strings.TrimSuffix(try.Result+": "+text.Head(text.Line(try.Detail), 200), ": ")
		lines = append(lines, fmt.Sprintf("%s\t%.1fs%s\t%s", text.Line(string(try.Action)), try.Seconds, cost, result))
		if try.Message != "" {
			lines = append(lines, fmt.Sprintf("\t\tthe %s said: %s", try.By, text.Head(text.Line(try.Message), 200)))
		}
		if try.Kept != "" {
			lines = append(lines, "\t\twork set aside: "+try.Kept)
		}
	}
	return lines
}

func cardFindings(c lane.Card) (lines []string) {
	for _, file := range c.Files {
		lines = append(lines, text.Line(file))
	}
	for _, d := range c.Findings {
		first, rest, _ := strings.Cut(strings.ReplaceAll(text.Plain(d.Message), "\t", "    "), "\n")
		if d.Check == verifier.GuardCheck && d.Fingerprint != "" {
			first += " (" + d.Fingerprint + ")"
		}
		lines = append(lines, text.Line(fmt.Sprintf("%s [%s] %s", d.Position(), text.Line(d.Check+" "+d.Rule+" "+d.Test), first)))
		for line := range strings.Lines(rest) {
			lines = append(lines, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}
