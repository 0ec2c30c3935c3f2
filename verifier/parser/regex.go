package parser

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Regex returns a parser that makes a finding of each line, on either stream,
// that matches pattern. The named groups file, line, column, end_line,
// end_column, severity, rule, message and test fill those fields. Without a
// message group, the message is the whole line, or names the command if the line
// is only a file's name.
func Regex(pattern string) (verifier.Parser, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	fields := []string{"file", "line", "column", "end_line", "end_column", "severity", "rule", "message", "test"}
	named := false
	for _, name := range re.SubexpNames() {
		if name != "" && !slices.Contains(fields, name) {
			return nil, fmt.Errorf("unknown group %q: the names are %s", name, strings.Join(fields, ", "))
		}
		named = named || name != ""
	}
	if !named {
		return nil, errors.New("the pattern has no named group, such as (?P<message>.+)")
	}
	return format(func(r *run, data []byte) error {
		for _, stream := range [][]byte{data, r.out.Stderr} {
			for line := range lines(plain(stream)) {
				if match := re.FindStringSubmatchIndex(line); match != nil {
					addMatch(r, re.SubexpNames(), line, match)
				}
			}
		}
		if r.anyTestFailed() {
			r.doubt("a pattern reads only the tests that failed, so nothing shows that the others ran")
		}
		return nil
	}), nil
}

func addMatch(r *run, names []string, line string, match []int) {
	d := diag.Diagnostic{Message: line}
	for i, name := range names {
		if name == "" || match[2*i] == match[2*i+1] {
			continue
		}
		value := line[match[2*i]:match[2*i+1]]
		if strings.HasPrefix(line, "::") {
			value = workflowEscapes.Replace(value)
		}
		switch name {
		case "file":
			d.File = r.path(value)
			if d.Message == line && r.out.Command != "" && isOnlyName(line, value) {
				d.Message = listedBy(r)
			}
		case "line":
			d.Line = number(value)
		case "column":
			d.Column = number(value)
		case "end_line":
			d.EndLine = number(value)
		case "end_column":
			d.EndColumn = number(value)
		case "severity":
			d.Severity = severityOf(value)
		case "rule":
			d.Rule = value
		case "message":
			d.Message = value
		case "test":
			d.Test, d.Class = value, diag.Test
		}
	}
	r.add(d)
}

// isOnlyName reports whether a line says no more than "a.go" or "[warn] a.go".
func isOnlyName(line, file string) bool {
	before, ok := strings.CutSuffix(line, file)
	return ok && (before == "" || severityOf(strings.Trim(before, "[] ")) != "")
}

// listedBy is the message for a tool, such as a formatter, that prints only names.
func listedBy(r *run) string {
	command, _, _ := strings.Cut(r.out.Command, " {")
	return "`" + text.Head(text.Line(command), 100) + "` lists this file"
}

// workflowEscapes undoes those of a GitHub workflow command, which many linters can print.
var workflowEscapes = strings.NewReplacer("%25", "%", "%2C", ",", "%3A", ":", "%0A", "\n", "%0D", "\r")
