// Package tests reads the tests of Go, with testify and Ginkgo.
package tests

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io"
	"path"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/testread"
)

// A file is a parsed source. The parser gives its structure, and the tokens
// that the guard compares are found by their offsets.
type file struct {
	*testread.File
	source  *lex.File
	handles map[string]bool // the names of *testing.T values

	looped, spelled map[string]bool // the names that loops run over, and those that are given a literal list
}

// Read is a [language.Tests.Read].
func Read(source language.TestSource) (language.TestFile, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", source.File.Src, parser.SkipObjectResolution)
	if err != nil {
		return language.TestFile{}, err
	}
	f := &file{source: source.File, handles: map[string]bool{"t": true, "tb": true}, File: testread.Reader{
		Packages: []string{"strings", "bytes", "slices", "maps", "reflect", "errors", "cmp", "proto", "math",
			"regexp"},
		Wildcards: []string{"mock.Anything"},
		Ignoring:  []string{"IgnoreFields", "IgnoreTypes", "IgnoreMapEntries", "IgnoreSliceElements", "IgnoreMessages"},
	}.Open(source)}
	f.findHandles()
	hidden, skips := hiddenPath(f.Path), f.buildConstraint()
	var rest []ast.Node
	for _, decl := range tree.Decls {
		function, ok := f.function(decl)
		if !ok {
			rest = append(rest, decl)
			continue
		}
		if function.Kind == language.Test {
			function.Hidden, function.Skips = hidden, skips
		}
		f.add(function, decl)
	}
	f.add(language.Function{Span: f.All(), Kind: language.TopLevel}, rest...)
	return language.TestFile{Tokens: f.Tokens, Functions: f.Functions}, nil
}

func (f *file) add(function language.Function, nodes ...ast.Node) {
	function.Body = func() language.Body { return f.read(function, nodes) }
	f.Add(function)
}

// at returns the first token from a position on. A file that is alone in its
// set starts at position 1.
func (f *file) at(pos token.Pos) int {
	return sort.Search(f.All().Hi, func(i int) bool { return f.Offset(i) >= int(pos)-1 })
}

func (f *file) span(n ast.Node) lex.Span { return testread.Span(f.at(n.Pos()), f.at(n.End())) }

func (f *file) findHandles() {
	for i := range f.Each("testing") {
		name := i - 1
		if f.Kind(name) == '*' {
			name--
		}
		if f.Is(i+2, "T", "TB", "B", "F") {
			f.handles[f.Token(name)] = true
		}
	}
}

// function describes the function or the Ginkgo container that is declared, if one is.
func (f *file) function(decl ast.Decl) (language.Function, bool) {
	function := language.Function{Span: f.span(decl)}
	fn, ok := decl.(*ast.FuncDecl)
	if !ok || fn.Body == nil {
		open := f.Find(function.Span, "(")
		function.Kind, function.Name = language.Test, f.Name(open+1)
		return function, f.Is(function.Lo+1, "_") && strings.Contains(f.Token(open-1), "Describe")
	}
	function.Name, function.Title = fn.Name.Name, f.span(fn.Name)
	// A method with no parameters is a test of a suite; one with any is not, unless it is gocheck's.
	isRunnable := fn.Recv == nil || fn.Type.Params.NumFields() == 0 || f.Holds(f.span(fn.Type.Params), "C")
	switch name := function.Name; {
	case name == "TestMain", name == "init":
		function.Kind, function.Title = language.Hook, lex.Span{}
	case strings.HasPrefix(name, "Example"):
		if function.Output = f.exampleOutput(f.span(fn.Body)); function.Output != "" {
			function.Kind = language.Test
		}
	case (isNamed(name, "Test") || isNamed(name, "Fuzz")) && fn.Type.Results == nil && isRunnable:
		function.Kind = language.Test
	}
	return function, true
}

func isNamed(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// exampleOutput returns the comment without which an example is not run.
func (f *file) exampleOutput(body lex.Span) string {
	output, comments := "", f.source.Comments
	from := sort.Search(len(comments), func(n int) bool { return comments[n].Start >= f.Offset(body.Lo) })
	for _, c := range comments[from:] {
		if c.Start > f.Offset(body.Hi-1) {
			break
		}
		line := strings.TrimSpace(string(f.source.Src[c.Body:c.BodyEnd]))
		if output != "" || text.HasPrefix(strings.ToLower(line), "output:", "unordered output:") {
			output += line + "\n"
		}
	}
	if marker, text, ok := strings.Cut(output, ":"); ok {
		return strings.ToLower(marker) + ":" + strings.TrimSpace(text)
	}
	return ""
}

func hiddenPath(file string) string {
	for part := range strings.SplitSeq(file, "/") {
		if text.HasPrefix(part, "_", ".") || part == "testdata" || part == "vendor" {
			return "the go command passes over " + language.Quote(part)
		}
	}
	if !strings.HasSuffix(file, "_test.go") {
		return "its file's name does not end in _test.go"
	}
	return ""
}

// buildConstraint returns a skip if the file's name or header restricts where it is built.
func (f *file) buildConstraint() []language.Skip {
	skip := language.Skip{
		Effect: language.Excluded, Message: "this file's name keeps its tests from being built on some systems",
	}
	header := string(f.source.Src[:f.Offset(0)])
	for n, line := range strings.Split(header, "\n") {
		if constraint.IsGoBuild(line) || constraint.IsPlusBuild(line) && skip.Condition == "" {
			skip.Condition, skip.Line = strings.TrimSpace(line), n+1
			skip.Message = language.Quote(line) + " keeps this file's tests from being built"
		}
	}
	if skip.Condition == "" && strings.Count(path.Base(f.Path), "_") < 2 {
		return nil
	}
	for n, platform := range []string{"linux/amd64", "linux/arm64", "darwin/arm64", "windows/amd64"} {
		context := build.Context{Compiler: "gc", CgoEnabled: true, ReleaseTags: build.Default.ReleaseTags}
		context.GOOS, context.GOARCH, _ = strings.Cut(platform, "/")
		context.OpenFile = func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(header + "package p")), nil
		}
		if ok, err := context.MatchFile(".", strings.TrimLeft(path.Base(f.Path), "_.")); !ok || err != nil {
			skip.Platforms |= 1 << n
		}
	}
	if skip.Platforms == 0 && !text.ContainsAny(skip.Condition, "!race", "!ci") {
		return nil
	}
	skip.Conditional = !slices.Contains(lex.Words(skip.Condition), "ignore")
	return []language.Skip{skip}
}
