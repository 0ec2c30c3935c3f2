package parser

import (
	"bytes"
	"go/ast"
	"go/build"
	goparser "go/parser"
	"go/token"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

var (
	goFailFast = text.LazyRegexp(`-(?:test\.)?failfast(?:=(\w+))?`)
	goSelects  = text.LazyRegexp(`-(?:test\.)?(?:run|skip|overlay)\b`)
)

// goFlags returns the text that may hold flags of go test, the weakest first.
func goFlags(r *run) string {
	flags := ""
	for _, variable := range r.out.Env {
		if value, ok := strings.CutPrefix(variable, "GOFLAGS="); ok {
			flags = value
		}
	}
	if strings.Contains(r.settings(), "make") {
		flags += "\n" + r.settings("Makefile") // its variables may hold some
	}
	return flags + "\n" + r.settings()
}

// doubtGoPackage marks a package whose failed tests are not all that went wrong.
func doubtGoPackage(r *run, p *goPackage) {
	const race = "WARNING: DATA RACE"
	if bytes.Contains(p.output, []byte(race)) ||
		slices.ContainsFunc(p.tests, func(t *goTest) bool { return bytes.Contains(t.output, []byte(race)) }) {
		r.doubt(p.path + " has a data race")
	}
	// The harness ends with a verdict. What follows it comes from TestMain, whose
	// failure has the same exit status as a test's.
	_, after, ended := strings.Cut("\n"+strings.ReplaceAll(string(p.output), "\r", ""), "\nFAIL\n")
	if !ended {
		r.doubt(p.path + " exited before its tests had finished")
	}
	for line := range lines(after) {
		if !slices.Contains([]string{"", "FAIL", "PASS", "exit status 1"}, line) &&
			!text.HasPrefix(line, "FAIL\t", "ok  \t", "coverage: ") {
			r.doubt(p.path + " printed more after its tests, so its TestMain may have failed too")
		}
	}
	if r.Incomplete {
		return
	}
	// Under -failfast no event tells of the subtests and packages that were left out.
	flags := goFlags(r)
	if set := goFailFast().FindAllStringSubmatch(flags, -1); len(set) > 0 &&
		!slices.Contains([]string{"false", "0"}, set[len(set)-1][1]) {
		r.doubt("go test ran with -failfast")
	} else if !p.wentOn && !goSelects().MatchString(flags) {
		doubtUnlistedGoTests(r, p, path.Dir(r.Diagnostics[len(r.Diagnostics)-1].File))
	}
}

// doubtUnlistedGoTests holds the tests in a package's sources against those that
// started. A file may be for another build, unless one of its tests ran.
func doubtUnlistedGoTests(r *run, p *goPackage, dir string) {
	unlisted, known := "", false
	for _, file := range r.tree.withSuffix("_test.go") {
		if path.Dir(file) != dir {
			continue
		}
		source := r.tree.read(file)
		names := goTestsIn(source)
		ran := slices.ContainsFunc(names, func(name string) bool { return p.byName[name] != nil })
		i := slices.IndexFunc(names, func(name string) bool { return p.byName[name] == nil })
		if known = known || ran; i >= 0 && (ran || isInEveryBuild(file, source)) {
			unlisted = file + " declares the test " + names[i]
		}
	}
	if known && unlisted != "" {
		r.doubt(unlisted + ", which is not seen to run")
	}
}

// goTestsIn parses, since a test's text may be in a comment or a string.
func goTestsIn(source []byte) (names []string) {
	file, err := goparser.ParseFile(token.NewFileSet(), "", source, goparser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil &&
			goTestFunction().Match(source[f.Pos()-1:f.Type.End()-1]) {
			names = append(names, f.Name.Name)
		}
	}
	return names
}

func isInEveryBuild(file string, source []byte) bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(source)), nil
	}}
	matches, _ := nowhere.MatchFile(".", path.Base(file))
	return matches && !bytes.Contains(source, []byte("//go:build"))
}
