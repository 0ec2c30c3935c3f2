package main

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// acmeLint reads an in-house linter, which prints FILE|LINE|RULE|MESSAGE for
// each finding, and "done" at the end.
type acmeLint struct{}

func (acmeLint) Parse(out verifier.Output) (result verifier.Result, err error) {
	findings, done := strings.CutSuffix(strings.TrimSpace(string(out.Stdout)), "done")
	if !done {
		return result, fmt.Errorf("acme-lint did not finish (exit status %d)", out.Exit)
	}
	for line := range strings.Lines(findings) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		if len(fields) < 4 {
			return result, fmt.Errorf("acme-lint printed %q", line)
		}
		d := diag.Diagnostic{File: path.Join(out.Dir, fields[0]), Rule: fields[2], Message: fields[3]}
		if d.Line, err = strconv.Atoi(fields[1]); err != nil {
			return result, fmt.Errorf("acme-lint printed %q: %w", line, err)
		}
		result.Diagnostics = append(result.Diagnostics, d)
	}
	return result, nil
}
