package parser

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// A testSyntax says how a language's tests are declared. The last group of the
// pattern that matches is a test's name.
type testSyntax struct {
	extensions []string
	anyFile    bool // tests are not kept to files or directories named for them
	declares   func() *regexp.Regexp
}

var goTestFunction = text.LazyRegexp(`(?m)^func (Test(?:[^a-z(\s]\w*)?)\(\w+ \*testing\.T\)`)

const testTitle = `(?:"([^"\\\n#]+)"|'([^'\\\n]+)'|` + "`([^`$\\\\\n]+)`)"

var scriptKinds = []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}

var testSyntaxes = []testSyntax{
	{[]string{".go"}, false, goTestFunction},
	{[]string{".rs"}, true, text.LazyRegexp(`#\[(?:\w+::)?test\b[^\]]*\]\s*(?:#\[should_panic[^\]]*\]\s*)?` +
		`(?:pub )?(?:async )?fn (\w+)`)},
	{[]string{".py"}, false, text.LazyRegexp(`(?m)^[ \t]*(?:async )?def (test\w*)\(`)},
	{scriptKinds, false, text.LazyRegexp(`(?m)(?:^|[;{])\s*(?:it|test|specify)\(\s*` + testTitle + `\s*,`)},
	{[]string{".rb"}, false, text.LazyRegexp(`(?m)^\s*(?:def (test_\w+)|(?:it|test|specify)[ (]` + testTitle + `)`)},
	{[]string{".php"}, false, text.LazyRegexp(`function (test\w+)\(`)},
	{[]string{".java", ".kt", ".cs"}, false,
		text.LazyRegexp(`(?:@Test\b|\[(?:Fact|Test|TestMethod)\])[^{;]*?(?:void|fun|Task) (\w+)\(`)},
	{[]string{".c", ".cc", ".cpp"}, false, text.LazyRegexp(`(?m)^TEST(?:_F)?\(\w+,\s*(\w+)\)`)},
	{[]string{".sh", ".bats"}, false, text.LazyRegexp(`(?m)^(?:(test\w+) *\(\)|@test ` + testTitle + `)`)},
}

// A declaration is a test as its source names it.
type declaration struct{ file, name string }

// declaredTests returns the tests in one language under the check's directory.
func declaredTests(r *run, l testSyntax, files []string) (all []declaration) {
	for _, file := range files {
		lower := strings.ToLower(file)
		inDir := r.out.Dir == "." || strings.HasPrefix(file, r.out.Dir+"/")
		isOurs := !text.ContainsAny("/"+lower, "/node_modules/", "/vendor/", "/testdata/", "/fixtures/")
		mayTest := l.anyFile || text.ContainsAny(lower, "test", "spec")
		if !inDir || !isOurs || !mayTest || !slices.Contains(l.extensions, path.Ext(file)) {
			continue
		}
		for _, match := range l.declares().FindAllSubmatch(r.tree.read(file), -1) {
			all = append(all, declaration{file, string(slices.Concat(match[1:]...))})
		}
	}
	return all
}

// findUnlisted holds the tests that the sources declare against those that ran.
// Known is false if no source was found for any of those.
func findUnlisted(r *run, ran []verifier.TestRun) (unlisted *declaration, known bool) {
	files := r.tree.withSuffix("")
	for _, l := range testSyntaxes {
		declared := declaredTests(r, l, files)
		left := map[string]int{}
		for _, d := range declared {
			left[nameKey(d.name)]++
		}
		spoken := false
		for _, t := range ran {
			if key, ok := declaredName(t.Name, left); ok {
				left[key]--
				spoken = true
			}
		}
		known = known || spoken
		for _, d := range slices.Backward(declared) {
			if spoken && left[nameKey(d.name)] > 0 {
				return &d, true
			}
		}
	}
	return nil, known
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name),
		func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

func nameKey(name string) string { return strings.Join(nameWords(name), " ") }

// declaredName finds the declared name that a listed one ends in, since runners
// put a test's groups before its name and its parameters after it.
func declaredName(listed string, declared map[string]int) (key string, ok bool) {
	bare, _, _ := strings.Cut(strings.ReplaceAll(listed, "(", "["), "[")
	for _, name := range []string{listed, bare} {
		words := nameWords(name)
		for i := range words {
			key = strings.Join(words[i:], " ")
			if _, ok = declared[key]; ok {
				return key, true
			}
		}
	}
	return "", false
}
