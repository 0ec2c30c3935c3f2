package parser

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Cargo reads the output of "cargo check", "clippy", "build" or "test" with
// --message-format=json, including the test results, which are text. A failed
// build leaves dependent crates unchecked, and so makes the run incomplete. So
// does a failed test without --no-fail-fast.
func Cargo() verifier.Parser { return format(readCargo).of("cargo") }

type cargoRecord struct {
	Reason, ManifestPath string
	Message              cargoMessage
	Success              bool
}

type cargoMessage struct {
	Level, Message string
	Spans          []cargoSpan
	Children       []cargoMessage
	Code           struct{ Code string }
}

type cargoSpan struct {
	FileName                    string
	LineStart, ColumnStart      int
	LineEnd, ColumnEnd          int
	IsPrimary                   bool
	Label, SuggestedReplacement string
	Expansion                   *struct{ Span cargoSpan }
}

type cargoReader struct {
	*run
	crates   []string // the directories of the repository's crates, from the root
	binaries []*rustBinary
}

func readCargo(r *run, data []byte) error {
	r.repeats = true
	c := cargoReader{run: r}
	finished := false
	for line := range bytes.Lines(data) {
		// What a test prints is never cargo's, whatever it looks like.
		if c.running() != nil || !bytes.HasPrefix(skipBlank(line), []byte("{")) {
			printed, _ := cutLine(plain(line))
			c.readTestLine(printed)
			continue
		}
		var record cargoRecord
		if err := json.Unmarshal(skipBlank(line), &record, lenient); err != nil && !finished {
			return unreadable(err)
		}
		switch record.Reason {
		case "build-finished":
			if finished = true; !record.Success {
				r.complain("the build failed, and no compiler message says why")
			}
		case "compiler-artifact", "compiler-message":
			finished = false
			c.addMessage(c.crate(record.ManifestPath), &record.Message)
		}
	}
	if !finished {
		if !bytes.Contains(data, []byte(`"reason"`)) {
			return errNoJSON
		}
		return errCutOff
	}
	return c.addTests()
}

// crate returns the directory of a manifest, and notes it if it is ours.
func (c *cargoReader) crate(manifest string) string {
	return c.remember("crate", manifest, func() string {
		dir := path.Dir(c.path(manifest))
		if manifest != "" && !isAbs(dir) {
			c.crates = append(c.crates, dir)
		}
		return dir
	})
}

// file resolves a name that is relative to the workspace's root, which the
// output never gives. It is the directory from which the name leads into one of
// the crates.
func (c *cargoReader) file(name string, crates ...string) string {
	if isAbs(name) {
		return c.path(name)
	}
	return c.remember(strings.Join(crates[:min(len(crates), 2)], "\x00"), name, func() string {
		for _, crate := range crates {
			for below, more := crate, true; more; _, below, more = strings.Cut(below, "/") {
				if strings.HasPrefix(name, below+"/") {
					return c.pathFrom(strings.TrimSuffix(crate, below), name)
				}
			}
		}
		if len(crates) == 1 && !isAbs(crates[0]) {
			if file := c.pathFrom(crates[0], name); c.tree.exists(file) {
				return file
			}
		}
		return c.nearestPath(name)
	})
}

// ownSpan follows a span out of other people's macros to where they were used.
func (c *cargoReader) ownSpan(crate string, span *cargoSpan) (*cargoSpan, place) {
	for {
		file := c.file(span.FileName, crate)
		if span.Expansion == nil || isOwn(file) && !strings.HasPrefix(span.FileName, "<") {
			return span, place{file, span.LineStart, span.ColumnStart}
		}
		span = &span.Expansion.Span
	}
}

func (c *cargoReader) addMessage(crate string, m *cargoMessage) {
	isSummary := len(m.Spans) == 0 && (strings.HasPrefix(m.Message, "aborting due to") || strings.HasSuffix(m.Message, " emitted"))
	if m.Message == "" || m.Level == "failure-note" || isSummary {
		return
	}
	d := diag.Diagnostic{Rule: m.Code.Code, Severity: severityOf(m.Level), Class: rustClass(m), Message: m.Message}
	primary := slices.IndexFunc(m.Spans, func(s cargoSpan) bool { return s.IsPrimary })
	for i := range m.Spans {
		span, at := c.ownSpan(crate, &m.Spans[i])
		switch label := m.Spans[i].Label; {
		case i == primary:
			d.File, d.Line, d.Column, d.EndLine, d.EndColumn = at.file, at.line, at.column, span.LineEnd, span.ColumnEnd
			// "mismatched types" says nothing without its label.
			if label != "" {
				d.Message += ": " + label
			}
		case label != "":
			addRelated(&d, at, label)
		}
	}
	for i := range m.Children {
		c.addChild(&d, crate, &m.Children[i])
	}
	c.add(d)
}

func (c *cargoReader) addChild(d *diag.Diagnostic, crate string, child *cargoMessage) {
	i := slices.IndexFunc(child.Spans, func(s cargoSpan) bool { return s.IsPrimary })
	switch {
	case i >= 0 && child.Spans[i].SuggestedReplacement != "":
		addNote(d, child.Level+": "+child.Message+": `"+strings.TrimSpace(child.Spans[i].SuggestedReplacement)+"`")
	case i >= 0:
		_, at := c.ownSpan(crate, &child.Spans[i])
		addRelated(d, at, child.Message)
	case !text.HasPrefix(child.Message, "for further information", "`#[warn(", "`#[deny("):
		addNote(d, child.Level+": "+child.Message)
	}
}

func rustClass(m *cargoMessage) diag.Class {
	code := m.Code.Code
	switch code {
	case "E0405", "E0412", "E0422", "E0423", "E0425", "E0428", "E0432", "E0433", "E0463", "E0531", "E0583", "E0603":
		return diag.Resolution
	}
	switch {
	case strings.HasPrefix(code, "E"):
		return diag.Type
	case code != "" || m.Level != "error": // a lint
		return diag.Style
	case text.HasPrefix(m.Message, "cannot find ", "linking with "):
		return diag.Resolution
	}
	return diag.Syntax
}
