package parser

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// GoVet reads the output of "go vet -json": the analyzers' findings, and the
// compile errors that vet prints as text. It stops at the first of those in a
// package, so they make the run incomplete.
func GoVet() verifier.Parser { return format(readGoVet).of("go") }

type vetFinding struct {
	Posn, End, Message string
	Related            []vetFinding
}

// A vetResult is an analyzer's findings or, if it failed, its error.
type vetResult struct {
	findings []vetFinding
	failure  struct{ Error string }
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (v *vetResult) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, &v.findings)
	}
	if err := json.UnmarshalDecode(dec, &v.failure); err != nil || v.failure.Error != "" {
		return err
	}
	return errForeign
}

func readGoVet(r *run, data []byte) error {
	count, err := addVetReports(r, data)
	if err == nil && count == 0 {
		err = onlyBanners(data)
	}
	if err != nil {
		return err
	}
	// Before Go 1.26 the JSON went to standard error, among the text.
	onStderr, err := addVetReports(r, r.out.Stderr)
	if err != nil {
		return err
	}
	prose := vetProse(r.out.Stderr)
	if r.out.Exit != 0 || text.ContainsAny(prose, "vet: ", ".go:") && !text.ContainsAny(prose, "warning") {
		if found := addGoErrors(r, prose, ""); len(found) > 0 {
			r.Incomplete = true
		}
	}
	if count+onStderr == 0 && len(r.Diagnostics) == 0 {
		r.complain("go vet printed no JSON")
	}
	r.repeats = true
	return nil
}

// vetProse returns standard error without the JSON in it.
func vetProse(stderr []byte) string {
	var prose []byte
	inside := false
	for line := range lines(plain(stderr)) {
		if inside = inside || line == "{"; !inside && line != "{}" {
			prose = append(append(prose, line...), '\n')
		}
		inside = inside && line != "}"
	}
	return string(prose)
}

// addVetReports reads the documents in a stream, and returns how many there were.
func addVetReports(r *run, stream []byte) (count int, err error) {
	return eachDocument(stream, '{', func(packages *map[string]map[string]vetResult) error {
		for _, name := range slices.Sorted(maps.Keys(*packages)) {
			results := (*packages)[name]
			for _, analyzer := range slices.Sorted(maps.Keys(results)) {
				result := results[analyzer]
				if result.failure.Error != "" {
					r.complain(analyzer + " failed on " + name + ": " + result.failure.Error)
				}
				for i := range result.findings {
					addVetFinding(r, analyzer, &result.findings[i])
				}
			}
		}
		return nil
	})
}

func addVetFinding(r *run, analyzer string, f *vetFinding) {
	locate := func(posn string) place {
		at, _ := parsePlace(posn)
		return r.resolve(at, byteUnits)
	}
	d := r.add(locate(f.Posn).finding(f.Message))
	d.Rule, d.Class = analyzer, diag.Style
	if f.End != f.Posn {
		end := locate(f.End)
		d.EndLine, d.EndColumn = end.line, end.column
	}
	for _, related := range f.Related {
		addRelated(d, locate(related.Posn), related.Message)
	}
}
