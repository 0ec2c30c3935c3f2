// Package testread holds the building blocks of a reader of tests.
//
// It knows what most languages and frameworks have in common: blocks, loops and
// returns; conditions; and assertions that are named for what they claim, such as
// assertEqual(a, b) or expect(a).toContain(b). A language with such a framework
// only has to say where its tests are, in [Reader.Find].
package testread

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A Reader is how one language writes tests. Only Find is required.
type Reader struct {
	// Find adds a file's tests, helpers and hooks, in order.
	Find func(f *File)

	// Visit is given each word of a function, and records the assertion, skip or
	// row that starts there. If it is nil, [Func.Call] is used.
	Visit func(u *Func, i int)

	// Table returns the table of a test that the word at i parametrises. Those of
	// loops are found without it.
	Table func(f *File, i int) lex.Span

	// Defeats says why no assertion inside a statement can fail the test. Constant
	// conditions, empty loops and handlers that drop a failure are found without it.
	Defeats func(u *Func, s language.Statement) string

	Indented  bool // indentation makes blocks
	BareCalls bool // a call needs no parentheses

	Catches   []string // the types by which a handler catches a failed assertion; if nil, every handler does
	Packages  []string // qualifiers that are no operand, as "strings" in strings.Contains(a, b)
	Wildcards []string // the texts that make an expected value match many values
	Ignoring  []string // the calls that make a comparison leave something out
}

// A File is a source that is being cut into functions.
type File struct {
	*lex.Tokens
	Path      string
	IsTest    bool // the whole file is test code
	IsHelper  func(name string) bool
	Functions []language.Function

	reader   Reader
	iterated map[string]bool // set by iterates
	lists    map[string]bool // set by isList
}

// Read is a [language.Tests.Read].
func (r Reader) Read(source language.TestSource) (language.TestFile, error) {
	if r.Visit == nil {
		r.Visit = (*Func).Call
	}
	f := r.Open(source)
	r.Find(f)
	if source.IsTest {
		f.Add(language.Function{Span: f.All(), Kind: language.TopLevel})
	}
	return language.TestFile{Tokens: f.Tokens, Functions: f.Functions}, nil
}

// Open splits a source into tokens, for a reader that has a parser of its own.
func (r Reader) Open(source language.TestSource) *File {
	return &File{
		Tokens: lex.Tokenize(source.File, r.Indented), reader: r,
		Path: source.Path, IsTest: source.IsTest, IsHelper: source.IsHelper,
	}
}

// Add records a function. Unless it has a Body, that is read from its tokens.
func (f *File) Add(function language.Function) {
	function.Skips = slices.Clip(function.Skips)
	if function.Body == nil {
		function.Body = func() language.Body { return walk(f, function) }
	}
	f.Functions = append(f.Functions, function)
}

// Name returns a word, or a string without its quotes.
func (f *File) Name(i int) string { return strings.Trim(f.Value(i), `"`) }

// Skip describes a skip that is written in s, and always applies.
func (f *File) Skip(s lex.Span) language.Skip {
	return f.Mark(s.Lo, language.Skipped, language.Quote(f.Source(s))+" keeps a test from running or from failing")
}

// SkipIf describes a skip that depends on a condition, which may be unknown.
func (f *File) SkipIf(s, condition lex.Span) language.Skip {
	skip := f.Skip(s)
	skip.Conditional, skip.Condition = !f.IsConstant(condition), f.Normal(condition)
	return skip
}

// Mark describes anything else at a token that keeps tests from running or failing.
func (f *File) Mark(i int, effect language.Effect, message string) language.Skip {
	return language.Skip{Effect: effect, Message: message, Line: f.Line(i)}
}

// A Func records what is found in a function whose body is being read.
type Func struct {
	*File
	Function language.Function
	Found    language.Body
	Claims   Claims
}

// Begin starts to read a function, for a reader that has a parser of its own.
func (f *File) Begin(function language.Function) *Func {
	u := &Func{File: f, Function: function, Found: language.Body{Assignments: map[string][]language.Assignment{}}}
	u.Claims = Claims{f, &u.Found}
	return u
}

// AddSkips records skips in the function's body.
func (u *Func) AddSkips(skips ...language.Skip) { u.Found.Skips = append(u.Found.Skips, skips...) }

// AddInert records tokens that cannot decide the test's outcome.
func (u *Func) AddInert(spans ...lex.Span) { u.Found.Inert = append(u.Found.Inert, spans...) }

// SkipAt describes a call that skips, which the code around it may make conditional.
func (u *Func) SkipAt(call lex.Span) language.Skip {
	for _, s := range u.Found.Around(call.Lo) {
		mayNotRun := s.Kind == language.If || s.Kind == language.Else || s.Kind == language.Loop
		if mayNotRun && !u.IsConstant(s.Condition) {
			return u.SkipIf(call, s.Condition)
		}
	}
	return u.Skip(call)
}

// Assign records that a name is declared or given a value.
func (u *Func) Assign(name string, a language.Assignment) {
	all := u.Found.Assignments[name]
	at, _ := slices.BinarySearchFunc(all, a.At, func(old language.Assignment, at int) int { return old.At - at })
	u.Found.Assignments[name] = slices.Insert(all, at, a)
}

// AddImport records a statement that binds the names in it to what is in from.
func (u *Func) AddImport(statement, names, from lex.Span) {
	imported := language.Import{Span: statement, From: u.Normal(from)}
	for i := names.Lo; i < names.Hi; i++ {
		if u.Kind(i) == lex.Word && !u.Is(i+1, ".", "::", "as") && !u.Is(i, "as", "type", "self") {
			imported.Names = append(imported.Names, u.Token(i))
		}
	}
	u.Found.Imports = append(u.Found.Imports, imported)
}

// Import records a statement such as "import a.b.C", if its keyword is at i.
func (u *Func) Import(i int) {
	if s := u.Statement(i); s.Lo == i && u.Function.Kind == language.TopLevel {
		path := Span(i+1, s.Hi)
		u.AddImport(s, path, Span(path.Lo, min(path.Lo+1, path.Hi)))
	}
}
