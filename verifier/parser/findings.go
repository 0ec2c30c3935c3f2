package parser

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// findings collects a result, and keeps each finding valid and within bounds.
type findings struct {
	verifier.Result

	// trouble is the first sign that the tool could not do all its work.
	trouble string
}

// doubt marks the run incomplete. The first reason is the one that is kept.
func (f *findings) doubt(why string) {
	f.Incomplete, f.Shortfall = true, cmp.Or(f.Shortfall, why)
}

// doubtCount marks a run that accounts for fewer tests than it said it had.
func (f *findings) doubtCount(ended, announced int) {
	if ended < announced {
		f.doubt(fmt.Sprintf("only %d of %d tests ran", ended, announced))
	}
}

func hasFailed(t verifier.TestRun) bool { return t.Status == verifier.TestFailed }

func (f *findings) anyTestFailed() bool {
	return slices.ContainsFunc(f.Diagnostics, func(d diag.Diagnostic) bool { return d.Test != "" })
}

// complain records that the tool could not do all its work.
func (f *findings) complain(why string) {
	if f.trouble == "" {
		f.trouble = text.Head(text.Line(why), 400)
	}
}

// expect makes room for n findings, since growing the slice step by step
// costs more than the parsing does.
func (f *findings) expect(n int) { f.Diagnostics = slices.Grow(f.Diagnostics, n) }

// add records a finding whose place is already resolved. The pointer that it
// returns is good until the next call.
func (f *findings) add(d diag.Diagnostic) *diag.Diagnostic {
	if n := len(f.Diagnostics); n == cap(f.Diagnostics) {
		f.expect(n)
	}
	f.Diagnostics = append(f.Diagnostics, d)
	return complete(&f.Diagnostics[len(f.Diagnostics)-1])
}

// suppress is like add for a finding that a directive silenced.
func (f *findings) suppress(d diag.Diagnostic) *diag.Diagnostic {
	f.Suppressed = append(f.Suppressed, d)
	return complete(&f.Suppressed[len(f.Suppressed)-1])
}

// complete makes d a valid finding, whatever its tool left out.
func complete(d *diag.Diagnostic) *diag.Diagnostic {
	if d.Test != "" && d.Detail == "" && len(d.Message) > maxText/4 { // it may be cut before it comes to the difference
		if near := nearChanges(text.StripEscapes(d.Message)); len(near) < len(d.Message)/2 {
			d.Detail = tidy(near)
		}
	}
	d.Message, d.Severity = cmp.Or(tidy(d.Message), "(no message)"), cmp.Or(d.Severity, diag.Error)
	d.Line, d.EndLine = max(d.Line, 0), max(d.EndLine, 0)
	d.Column, d.EndColumn = max(d.Column, 0), max(d.EndColumn, 0)
	return d
}

// sawTests marks the output as that of a test runner.
func (f *findings) sawTests() {
	if f.Tests == nil {
		f.Tests = []verifier.TestRun{}
	}
}

// dropRepeats removes exact repeats, which a compiler prints when it builds
// one file for several targets.
func (f *findings) dropRepeats() {
	type identity struct {
		at                      place
		rule, severity, message string
	}
	seed, seen := maphash.MakeSeed(), make(map[uint64]bool, len(f.Diagnostics))
	kept := 0
	for i := range f.Diagnostics { // DeleteFunc would copy each finding to test it
		d := &f.Diagnostics[i]
		key := maphash.Comparable(seed, identity{place{d.File, d.Line, d.Column}, d.Rule, string(d.Severity), d.Message})
		if !seen[key] || d.Class == diag.Test {
			seen[key], f.Diagnostics[kept] = true, *d
			kept++
		}
	}
	f.Diagnostics = f.Diagnostics[:kept]
}

// Bounds on one finding, whatever its tool prints.
const (
	maxText    = 4000
	maxNotes   = 20
	maxRelated = 20
)

// addNote attaches a hint or a trace to d.
func addNote(d *diag.Diagnostic, note string) {
	if len(d.Notes) < maxNotes {
		if note = tidy(note); note != "" {
			d.Notes = append(d.Notes, note)
		}
	}
}

// addRelated attaches another place to d.
func addRelated(d *diag.Diagnostic, at place, message string) {
	if len(d.Related) >= maxRelated {
		return
	}
	related := diag.Related{File: at.file, Line: max(at.line, 0), Column: max(at.column, 0), Message: tidy(message)}
	if !slices.Contains(d.Related, related) {
		d.Related = append(d.Related, related)
	}
}

// tidy returns a tool's text without colour and within maxText. It keeps both
// ends of a long text, since a failure's cause can be at either.
func tidy(s string) string {
	s = strings.TrimSpace(text.StripEscapes(s))
	if len(s) > maxText {
		head, tail := s[:maxText*3/4], s[len(s)-maxText/5:]
		// Cutting between words keeps a secret whole, so that it can be masked.
		if i := strings.LastIndexAny(head, " \n"); i > 0 {
			head = head[:i]
		}
		if i := strings.IndexAny(tail, " \n"); i >= 0 {
			tail = tail[i+1:]
		}
		s = head + "\n…\n" + tail
	}
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\r\n", "\n"), "\ufffd")
}

// nearChanges keeps the changed lines of a diff and the three on either side,
// so that the equal part of a large value does not crowd them out.
func nearChanges(diff string) string {
	const around = 3
	all := strings.Split(diff, "\n")
	changed := func(line string) bool {
		return text.HasPrefix(line, "-", "+", "Expected: ", "Received: ") || text.HasPrefix(strings.TrimSpace(line), "- ", "+ ")
	}
	var kept []string
	for i, line := range all {
		if slices.ContainsFunc(all[max(i-around, 0):min(i+around+1, len(all))], changed) {
			kept = append(kept, line)
		} else if len(kept) > 0 && kept[len(kept)-1] != "…" {
			kept = append(kept, "…")
		}
	}
	return strings.Join(kept, "\n")
}

// severityOf reads the many words that tools have for three severities. It
// returns "" for any other, which a finding that is added takes for an error.
func severityOf(word string) diag.Severity {
	switch strings.ToLower(word) {
	case "error", "fatal", "fatal error", "err", "e", "f":
		return diag.Error
	case "warning", "warn", "w":
		return diag.Warning
	case "info", "information", "note", "notice", "hint", "help", "remark", "message", "suggestion", "i", "n":
		return diag.Info
	}
	return ""
}
