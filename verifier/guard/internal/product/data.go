package product

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// dataReads reports new code that names a file of the tests, in one string or in
// several on a line.
func (in *Inspection) dataReads(f *file) []diag.Diagnostic {
	const mostParts = 8
	isOfTests := func(file string) bool { return in.IsTestData(file) || in.Languages.IsTest(file) }
	var parts []string
	line := 0
	for _, i := range f.added {
		if f.Kind(i) != lex.String {
			continue
		}
		if now := f.Line(i); now != line || len(parts) == mostParts {
			parts, line = nil, now
		}
		parts = append(parts, unquoted(f.Value(i)))
		for n := range parts {
			name := strings.TrimLeft(path.Join(parts[n:]...), "./*")
			if !strings.ContainsAny(name, "./") || strings.ContainsAny(name, " *") || !isOfTests(name) {
				continue
			}
			isMeant := func(file string) bool {
				stem := strings.TrimSuffix(file, path.Ext(file))
				return (strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix("/"+stem, "/"+name)) && isOfTests(file)
			}
			if slices.ContainsFunc(in.paths(), isMeant) && !strings.Contains(in.removed, path.Base(name)) {
				what := "new code names " + language.Quote(name) + ", which belongs to the tests"
				return []diag.Diagnostic{f.placeOf(i).Review(finding.TestDataRead, what)}
			}
		}
	}
	return nil
}
