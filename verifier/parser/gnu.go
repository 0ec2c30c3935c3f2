package parser

import (
	"cmp"
	"path"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// GNU reads lines of the form "file:line:column: severity: message [rule]" on
// either stream, as gcc, clang, go vet, flake8 and shellcheck print them. The
// column, the severity and the rule are optional. A note without a rule belongs
// to the finding before it.
func GNU() verifier.Parser { return format(readGNU) }

type gnuLine struct {
	at                      place
	severity, rule, message string
}

func readGNU(r *run, data []byte) error {
	r.repeats = true
	for _, stream := range [][]byte{data, r.out.Stderr} {
		output := plain(stream)
		r.expect(min(strings.Count(output, "\n")+1, strings.Count(output, ":")/2))
		first := len(r.Diagnostics)
		for line := range lines(output) {
			f, ok := parseGNULine(line)
			switch {
			case !ok:
				readGNUProse(r, line)
			case f.severity == "note" && f.rule == "" && len(r.Diagnostics) > first:
				addGNUNote(r, &r.Diagnostics[len(r.Diagnostics)-1], f)
			case strings.HasPrefix(f.message, "too many errors"):
				r.Incomplete = true
			default:
				addGNULine(r, f)
				r.Incomplete = r.Incomplete || strings.HasPrefix(line, "vet: ")
			}
		}
		if len(r.Diagnostics) > first && !strings.HasSuffix(output, "\n") {
			r.Incomplete = true
		}
	}
	return nil
}

func parseGNULine(line string) (f gnuLine, ok bool) {
	if line == "" || isIndented(line) {
		return f, false
	}
	f.at, f.message, ok = cutPlace(strings.TrimPrefix(line, "vet: "))
	if !ok || f.message == "" || f.isContext() || !looksLikeFile(f.at.file) {
		return f, false
	}
	if isIndented(f.message) {
		f.message = cmp.Or(strings.TrimSpace(f.message), "the line is blank")
	}
	const longestSeverity = len("fatal error: ")
	i := strings.IndexByte(f.message[:min(len(f.message), longestSeverity)], ':')
	if i > 1 && severityOf(f.message[:i]) != "" {
		f.severity, f.message = f.message[:i], strings.TrimLeft(f.message[i+1:], " ")
	}
	f.rule, f.message = cutGNURule(f.message)
	return f, true
}

// isContext reports one of gcc's lines such as "a.cc:3:5:   required from here".
// Other tools indent real findings, as grep does for a match in indented code.
func (f gnuLine) isContext() bool {
	rest, indented := strings.CutPrefix(f.message, "  ")
	return indented && f.at.column > 0 && !isIndented(rest)
}

// looksLikeFile tells a file's name from the start of a sentence, an address or
// a time of day, all of which can come before a colon and a number.
func looksLikeFile(name string) bool {
	if n := len(name); isDigit(name[n-1]) && !strings.Contains(name, "/") {
		if stem := strings.TrimRight(name, "0123456789"); stem == "" || strings.ContainsAny(stem[len(stem)-1:], " [(T") {
			return false
		}
	}
	return strings.IndexByte(name[min(2, len(name)):], ':') < 0 && !text.HasPrefix(name, "In file included from ", "> ", "$ ", "+ ", "{")
}

// cutGNURule finds a rule at the end, as in "text [-Wunused]", or at the start,
// as in "E501 text".
func cutGNURule(message string) (rule, rest string) {
	if strings.HasSuffix(message, "]") {
		if i := strings.LastIndex(message, " ["); i > 0 && !strings.ContainsAny(message[i+2:], " [") && len(message)-i > len(" [x]") {
			return message[i+2 : len(message)-1], message[:i]
		}
	}
	letters := 0
	for letters < len(message) && 'A' <= message[letters] && message[letters] <= 'Z' {
		letters++
	}
	if _, after, _ := cutNumber(message[letters:]); letters > 0 && len(message)-len(after) >= letters+3 && text.HasPrefix(after, " ", ": ") {
		return message[:len(message)-len(after)], after[1:]
	}
	return "", message
}

// gnuUnit returns what a column counts. The line does not say, but compilers of
// these languages count bytes.
func gnuUnit(file string) unit {
	switch path.Ext(file) {
	case ".go", ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp":
		return byteUnits
	}
	return codePoints
}

func addGNULine(r *run, f gnuLine) {
	d := r.add(r.resolve(f.at, gnuUnit(f.at.file)).finding(f.message))
	d.Rule, d.Severity = f.rule, cmp.Or(severityOf(f.severity), diag.Error)
	switch {
	case f.severity == "fatal error":
		d.Class, r.Incomplete = diag.Resolution, true
	case text.HasPrefix(f.message, "syntax error", "SyntaxError"), f.rule == "syntax", f.rule == "E999":
		d.Class, r.Incomplete = diag.Syntax, true
	case d.Severity != diag.Error:
		d.Class = diag.Style
	case text.HasPrefix(f.message, "expected ", "missing terminating", "stray "):
		d.Class = diag.Syntax
	case text.HasPrefix(f.message, "undefined", "unknown type name", "implicit declaration", "use of undeclared"),
		hasAnySuffix(f.message, "(first use in this function)", "was not declared in this scope"):
		d.Class = diag.Resolution
	}
}

func addGNUNote(r *run, d *diag.Diagnostic, f gnuLine) {
	if at := r.resolve(f.at, gnuUnit(f.at.file)); at.file == d.File && at.line == d.Line {
		addNote(d, f.message)
	} else {
		addRelated(d, at, f.message)
	}
}

// readGNUProse reads a line that has no line number.
func readGNUProse(r *run, line string) {
	if isIndented(line) {
		return
	}
	r.followBanner(line)
	if i := strings.Index(line, "undefined reference to "); i >= 0 {
		r.add(diag.Diagnostic{Class: diag.Resolution, Message: line[i:]})
	} else if r.out.Exit != 0 && text.ContainsAny(line, ": error: ", "fatal error: ",
		"compilation terminated", ": *** ") {
		// Something else failed too, or make stopped at the first bad target.
		r.Incomplete = r.Incomplete || !strings.HasPrefix(line, "make") || strings.Contains(line, ".o] ")
	}
}
