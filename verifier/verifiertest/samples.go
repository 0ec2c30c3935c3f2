package verifiertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// ReadSamples reads one [Sample] from each directory at the top of fsys. The
// files "stdout", "stderr" and "report" hold what the tool wrote, if anything,
// a directory "src" holds any files of the repository that the parser should be
// able to read, and "case.json" says the rest:
//
//	{"command": "lint --json .", "root": "/repo", "dir": ".", "exit": 1,
//	 "verdict": "findings", "incomplete": false,
//	 "want": [{"file": "a.sql", "line": 3, "severity": "error"}]}
//
// The verdict is "findings", "clean" or "tool-error". With "announced": true the
// report is one whose path the tool printed, and is reached through
// [verifier.Output.ReadReport]. With "want_report": true one was expected, even
// if there is none. With "listed": true the parser may list "src".
func ReadSamples(fsys fs.FS) ([]Sample, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		sample, err := readSample(fsys, entry.Name())
		if err != nil {
			return nil, fmt.Errorf("sample %s: %w", entry.Name(), err)
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

func readSample(fsys fs.FS, name string) (Sample, error) {
	var c struct {
		Command, Root, Dir, Verdict string
		Exit                        int
		Announced, Listed           bool
		WantReport                  bool `json:"want_report"`
		Incomplete                  *bool
		Want                        []diag.Diagnostic
	}
	data, err := fs.ReadFile(fsys, path.Join(name, "case.json"))
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		return Sample{}, err
	}
	wantsFindings, known := map[string]bool{"findings": true, "clean": false, "tool-error": false}[c.Verdict]
	if !known || wantsFindings != (len(c.Want) > 0) {
		return Sample{}, errors.New(`the verdict must be "findings" with a "want" list, or "clean" or "tool-error" without one`)
	}
	out := verifier.Output{
		Command: c.Command, Root: c.Root, Dir: c.Dir, Exit: c.Exit,
		ReadSource: func(file string) ([]byte, error) { return fs.ReadFile(fsys, path.Join(name, "src", file)) },
	}
	if c.Listed {
		src, _ := fs.Sub(fsys, path.Join(name, "src")) // the path is valid, as case.json was read
		out.ListSources = func() ([]string, error) { return doublestar.Glob(src, "**", doublestar.WithFilesOnly()) }
	}
	for file, stream := range map[string]*[]byte{"stdout": &out.Stdout, "stderr": &out.Stderr, "report": &out.Report} {
		if *stream, err = fs.ReadFile(fsys, path.Join(name, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Sample{}, err
		}
	}
	if c.Announced {
		out.Report = nil
		out.ReadReport = func(string) ([]byte, error) { return fs.ReadFile(fsys, path.Join(name, "report")) }
	}
	out.WantReport = out.Report != nil || c.WantReport
	return Sample{Name: name, Output: out, Want: c.Want, WantErr: c.Verdict == "tool-error", Incomplete: c.Incomplete}, nil
}
