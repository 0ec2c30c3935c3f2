package parser

import (
	"cmp"
	"path"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
)

// A frame is one call in a stack trace.
type frame struct {
	at   place
	what string
}

// maxFrames bounds the work on a trace of endless recursion.
const maxFrames = 500

// placeAtFrames puts d at the first frame in its own file, or at the very first
// if it has no file yet, and attaches the others.
func placeAtFrames(d *diag.Diagnostic, frames []frame) {
	for _, f := range frames {
		if d.File == "" || d.File == f.at.file {
			d.File, d.Line, d.Column = f.at.file, f.at.line, f.at.column
			break
		}
	}
	for _, f := range frames {
		if f.at.file != d.File || f.at.line != d.Line {
			addRelated(d, f.at, f.what)
		}
	}
}

// readTrace splits a failure's text into its words and the frames that are in
// the repository. It knows the traces of JavaScript, Python and the JVM. The
// words leave out every line number, which would spoil a fingerprint.
func readTrace(r *run, failure string) (words string, own []frame) {
	var kept strings.Builder
	for line := range lines(failure) {
		trimmed := strings.TrimSpace(line)
		f, ok := parseFrame(trimmed)
		if !ok && !isExcerpt(trimmed) && (!isIndented(line) || !text.HasPrefix(trimmed, "at ", "❯ ")) {
			kept.WriteString(line)
			kept.WriteByte('\n')
		}
		if !ok || len(own) == maxFrames || text.ContainsAny(f.at.file, "/node_modules/", "node:", "<") {
			continue
		}
		if f.at.file = frameFile(r, f); isOwn(f.at.file) {
			f.at.column = r.tree.column(f.at.file, f.at.line, f.at.column, utf16Units)
			if strings.HasSuffix(f.at.file, ".py") && hasAnySuffix(f.what, "Error", "Exception") {
				f.what = "raises " + f.what
			} else {
				f.what = "in " + cmp.Or(f.what, "the stack trace")
			}
			own = append(own, f)
		}
	}
	return kept.String(), own
}

func parseFrame(line string) (f frame, ok bool) {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(line, "E "), `File "`); ok {
		f.at.file, rest, _ = strings.Cut(rest, `", line `)
		f.at.line, rest, ok = cutNumber(rest)
		f.what = strings.TrimPrefix(rest, ", in ")
		return f, ok
	}
	var position string
	switch {
	case strings.HasPrefix(line, "at "):
		position = strings.TrimPrefix(line[len("at "):], "async ")
		if open := strings.IndexByte(position, '('); open >= 0 && strings.HasSuffix(position, ")") {
			f.what, position = strings.TrimSpace(position[:open]), position[open+1:len(position)-1]
		}
	case strings.HasPrefix(line, "❯ "):
		position = line[len("❯ "):]
		if name, rest, ok := strings.Cut(position, " "); ok && !strings.Contains(name, "/") {
			f.what, position = name, rest
		}
	default: // pytest's "file.py:12: in name"
		f.at, f.what, ok = cutPlace(line)
		f.what = strings.TrimPrefix(f.what, "in ")
		return f, ok && strings.HasSuffix(f.at.file, ".py") && !text.HasPrefix(line, "E ", "> ") && !strings.ContainsAny(f.at.file, `"'=`)
	}
	f.at, ok = parsePlace(position)
	return f, ok && path.Ext(f.at.file) != ""
}

// isExcerpt reports whether a line is numbered source, as in "> 12 | code", or
// the marker under it.
func isExcerpt(line string) bool {
	_, rest, numbered := cutNumber(strings.TrimLeft(line, "> "))
	if numbered {
		return text.HasPrefix(rest, " |", "|")
	}
	return strings.HasPrefix(line, "| ") && strings.HasSuffix(line, "^")
}

func frameFile(r *run, f frame) string {
	name := f.at.file
	if strings.HasPrefix(name, "file:") {
		name = uriPath(name)
	}
	if !hasAnySuffix(name, ".java", ".kt") {
		return r.nearestPath(name)
	}
	return jvmSource(r, f.what, name)
}

// loadClass classifies the failure of a test file to load.
func loadClass(message string) diag.Class {
	switch {
	case text.ContainsAny(message, "SyntaxError", "IndentationError", "Parse failure",
		"PARSE_ERROR", "Transform failed", "Failed to parse source"):
		return diag.Syntax
	case text.ContainsAny(message, "Cannot find module", "Cannot find package", "Failed to resolve import",
		"Failed to load url",
		"ModuleNotFoundError", "ImportError"):
		return diag.Resolution
	}
	return diag.Test
}
