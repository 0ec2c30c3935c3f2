package parser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Regex returns a parser that makes a finding of each line, on either stream,
// that matches pattern. The named groups file, line, column, end_line,
// end_column, severity, rule, message and test fill those fields. Without a
// message group, the message is the whole line.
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
		return nil, fmt.Errorf("the pattern has no named group, such as (?P<message>.+)")
	}
	return format(func(r *run, data []byte) error {
		for _, stream := range [][]byte{data, r.out.Stderr} {
			for line := range lines(plain(stream)) {
				if match := re.FindStringSubmatchIndex(line); match != nil {
					r.addMatch(re.SubexpNames(), line, match)
				}
			}
		}
		return nil
	}), nil
}

func (r *run) addMatch(names []string, line string, match []int) {
	d := diag.Diagnostic{Message: line}
	for i, name := range names {
		if name == "" || match[2*i] == match[2*i+1] {
			continue
		}
		switch value := line[match[2*i]:match[2*i+1]]; name {
		case "file":
			d.File = r.path(value)
		case "line":
			d.Line, _, _ = cutNumber(value)
		case "column":
			d.Column, _, _ = cutNumber(value)
		case "end_line":
			d.EndLine, _, _ = cutNumber(value)
		case "end_column":
			d.EndColumn, _, _ = cutNumber(value)
		case "severity":
			d.Severity, _ = severityOf(value)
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
