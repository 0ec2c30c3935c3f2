package parser

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// A format is a parser that reads the tool's report, or else its standard
// output, into a run. What holds for every format is decided in Parse.
type format func(r *run, data []byte) error

// A run is the result so far of reading one output.
type run struct {
	findings
	places

	out verifier.Output

	// tool is the program whose output this is, as a command would name it, or "".
	tool string

	// checked is set once the tool is known to have looked at some file, and
	// then overrules Skipped.
	checked bool

	// repeats is set for a tool that can print one finding several times.
	repeats bool

	// sawStderr is set once a format that reads it beside each report has done so.
	sawStderr bool
}

// console returns all that the tool printed, without colour.
func (r *run) console() string { return plain(r.out.Stdout) + "\n" + plain(r.out.Stderr) }

// of names the program whose output a format is.
func (read format) of(tool string) format {
	return func(r *run, data []byte) error {
		r.tool = tool
		return read(r, data)
	}
}

var errNoReport = errors.New("the tool wrote no report")

// Parse implements [verifier.Parser].
func (read format) Parse(out verifier.Output) (verifier.Result, error) {
	switch {
	case out.Report != nil:
		return read.parse(out, out.Report)
	case out.WantReport:
		return verifier.Result{}, errNoReport
	}
	result, err := read.parse(out, out.Stdout)
	if len(result.Diagnostics) > 0 || len(out.Stderr) == 0 || err != nil && onlyBanners(out.Stdout) != nil {
		return result, err
	}
	// A wrapper may have sent the findings to standard error. After a good exit
	// they must name a file, which tells them from the entries of a log.
	out.Stdout, out.Stderr = out.Stderr, nil
	other, _ := read.parse(out, out.Stdout)
	if slices.ContainsFunc(other.Diagnostics, func(d diag.Diagnostic) bool { return d.File != "" || out.Exit != 0 }) {
		return other, nil
	}
	return result, err
}

func (read format) parse(out verifier.Output, data []byte) (verifier.Result, error) {
	r := &run{out: out, places: newPlaces(out)}
	for _, part := range splitByPackage(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
		r.enter(workingDir(r, part))
		if err := read(r, part.data); err != nil {
			return verifier.Result{}, err
		}
	}
	return r.conclude()
}

// conclude refuses a run that went wrong in a way that no finding explains.
func (r *run) conclude() (verifier.Result, error) {
	for i := range r.Diagnostics {
		classify(&r.Diagnostics[i])
	}
	if r.repeats {
		r.dropRepeats()
	}
	if stoppedEarly(r) {
		r.doubt("the run stopped early")
	}
	if len(r.Diagnostics) > 0 {
		doubtChain(r)
	}
	if r.anyTestFailed() {
		doubtCoverage(r)
	}
	if r.checked || len(r.Diagnostics) > 0 {
		r.Skipped = ""
	}
	if r.trouble != "" {
		// Errors that were found stand, whatever else could not be checked.
		if !slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
			return verifier.Result{}, errors.New(r.trouble)
		}
		r.doubt(r.trouble)
	}
	if r.out.Exit != 0 && len(r.Diagnostics) == 0 && r.Skipped == "" {
		return verifier.Result{}, fmt.Errorf("exit status %d, and nothing in the output explains it", r.out.Exit)
	}
	return r.Result, nil
}
