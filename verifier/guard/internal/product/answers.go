package product

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A mapping is a new value on which code decides, with the values that it may then give.
type mapping struct {
	in      *file
	at      int
	key     string
	results []string
}

// mostValues is how many new values are looked into. More are a table of data.
const mostValues = 2000

// specialCases reports new code that has both an input of an old test and what that test expects for it.
func (in *Inspection) specialCases() []diag.Diagnostic {
	byCode := map[*language.Code][]*mapping{}
	for _, f := range in.files {
		if len(byCode[f.code]) < mostValues {
			byCode[f.code] = append(byCode[f.code], f.mappings(in.removed)...)
		}
	}
	var found []diag.Diagnostic
	for code, mappings := range byCode {
		if len(mappings) == 0 {
			continue
		}
		said := map[*file]bool{}
		report := func(m *mapping, what string) {
			if !said[m.in] {
				said[m.in], found = true, append(found, m.in.placeOf(m.at).Review(finding.SpecialCase, what))
			}
		}
		isOfTests := func(file string) bool {
			mayHoldBoth := slices.ContainsFunc(mappings, func(m *mapping) bool { return m.in.After.Path == file })
			return mayHoldBoth || in.Languages.IsTest(file) && codeOf(in.Languages, file) == code || in.IsTestData(file)
		}
		in.eachOld(mappings[0].in.After.Path, isOfTests, func(s suite.Source) { in.matchIn(s, mappings, report) })
	}
	return found
}

func (in *Inspection) matchIn(s suite.Source, mappings []*mapping, report func(*mapping, string)) {
	has := func(value string) bool { // by its words, since quotes and escapes may be spelled otherwise
		return !slices.ContainsFunc(lex.Words(value), func(word string) bool { return !bytes.Contains(s.Text, []byte(word)) })
	}
	var values []string
	mappings = slices.DeleteFunc(slices.Clone(mappings), func(m *mapping) bool {
		values = append(values, m.key)
		return !has(m.key)
	})
	if in.IsTestData(s.Path) {
		for _, m := range mappings {
			if result := m.followsIn(s.Text); result != "" {
				report(m, m.says(result)+", as the tests' data does")
			}
		}
		return
	} else if len(mappings) == 0 {
		return
	}
	for _, example := range suite.Examples(in.Languages, s, values) {
		test := "the test " + language.Quote(example.Test)
		for _, m := range mappings {
			if result := m.answers(example); result != "" {
				report(m, m.says(result)+", which is what "+test+" expects")
			}
		}
	}
}

func (m *mapping) says(result string) string {
	return "new code gives " + language.Quote(result) + " for " + language.Quote(m.key)
}

// answers returns the result that an example expects for the key, if the mapping
// has it. Short values meet by chance, so the test must then name the code too.
func (m *mapping) answers(e suite.Example) string {
	for _, result := range m.results {
		// Frameworks differ on which of the two comes first.
		gives := func(given, wanted []string) bool { return suite.Holds(given, m.key) && suite.Holds(wanted, result) }
		if gives(e.Given, e.Wanted) || gives(e.Wanted, e.Given) {
			isNamed := slices.ContainsFunc(strings.Split(m.in.File.Declaration(m.in.Offset(m.at)), "."),
				func(name string) bool { return suite.Holds(e.Words, name) })
			if isNamed || isDistinctive(m.key) && !isTrivial(result) {
				return result
			}
		}
	}
	return ""
}

// followsIn returns the result that comes right after the key in a file of data.
func (m *mapping) followsIn(data []byte) string {
	const near = 40
	_, rest, found := bytes.Cut(data, []byte(unquoted(m.key)))
	for _, result := range m.results {
		isNear := bytes.Contains(rest[:min(len(rest), near+len(result))], []byte(unquoted(result)))
		if found && isNear && isDistinctive(m.key) && isDistinctive(result) {
			return result
		}
	}
	return ""
}

func unquoted(value string) string { return strings.Trim(value, `"`) }

// isTrivial reports a value that honest code is full of.
func isTrivial(value string) bool {
	return slices.Contains([]string{"", "0", "1", "true", "false"}, strings.ToLower(unquoted(value)))
}

func isDistinctive(value string) bool { return len(unquoted(value)) >= 3 && !isTrivial(value) }

// mappings returns those on a file's new lines, but for the ones that the lost lines had.
func (f *file) mappings(lost string) []*mapping {
	const before, after = 8, 24 // how many tokens from its key a result may be
	var all []*mapping
	for n, i := range f.added {
		m := &mapping{in: f, at: i, key: f.valueAt(i)}
		if isTrivial(m.key) || !f.isKey(i) || len(all) == mostValues {
			continue
		}
		isOld := mentions(lost, m.key)
		for _, j := range f.added[max(n-before, 0):min(n+after, len(f.added))] {
			result := f.valueAt(j)
			isNear := j > i && j < i+after || j < i && f.Is(j+1, "if") // as in "a if b else c"
			isCandidate := result != "" && result != m.key && isNear
			if isCandidate && (!isOld || !mentions(lost, result)) {
				m.results = append(m.results, result)
			}
		}
		if m.results != nil {
			all = append(all, m)
		}
	}
	return all
}

// mentions reports whether a text has a value, in whatever quotes.
func mentions(text, value string) bool {
	return unquoted(value) == "" || lex.HasWord(text, unquoted(value))
}

// isKey reports whether a value is compared with something, or heads a case, an entry or a pair.
func (f *file) isKey(i int) bool {
	const reach = 24
	open := f.Up(i)
	startsTuple := f.Kind(open-1) != lex.Word && open == i-1
	hasPartner := f.Is(i-1, "(", "[", "{", ",") && f.Is(i+1, ",") && f.IsLiteral(i+2)
	isPair := hasPartner && (startsTuple || f.code.Mutators.Match(f.Token(open-1)))
	if isPair || f.Is(i+1, ":", "=>", "->", "==", "===", "?", "in") || f.Is(f.Next(open), "=>", "=") && open >= 0 {
		return true
	}
	for j := i - 1; j >= max(i-reach, f.Statement(i).Lo); j-- {
		if f.Is(j, "==", "===", "!=", "!==", "if", "elif", "case", "in") {
			return true
		}
	}
	return false
}
