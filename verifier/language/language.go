package language

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/setting"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A Language is all that the engines know of one programming language and its
// tools. Only Name is required: what is left out is not done for it.
//
// It is plain data and functions. Making one must cost next to nothing, since
// every run makes them all, so patterns are strings that an engine compiles when
// it first meets a file that needs them.
type Language struct {
	Name       string
	Extensions []string // with the dot, as in ".lua"
	FileNames  []string // the files that it claims by their whole name, as in "Rakefile"

	// Interpreters claim a script without an extension, whose "#!" line names one.
	Interpreters []string

	LineComments  []string    // what starts a comment that runs to the line's end
	BlockComments [][2]string // what opens and closes a block comment
	Quotes        []string    // what opens and closes a string within one line
	LongQuotes    []string    // the same for a string that may span lines

	// Syntax takes the place of the four fields above, where they cannot say enough.
	Syntax *lex.Syntax

	Roles      Roles
	Directives []Directive
	Signatures *Signatures
	Suites     Suites
	Tests      Tests
	Code       *Code
	Tools      []tool.Tool
	Programs   []command.Program
	Settings   setting.Catalog

	Graph     Graph
	Init      Init
	Mutations Mutations

	// Hides says how a new or renamed file keeps a tool from reading code that it
	// read before, or returns "". It is asked about the files of every language.
	Hides func(NewFile) (how string, err error)
}

// Signatures lets the guard report a function whose types now promise less.
type Signatures struct {
	Loose    []string // the words for types that say nothing, such as "any"
	Optional []string // what lets a result hold less, such as "?"
}

// Suites helps the guard to match a test runner's results with the source.
type Suites struct {
	ByDir bool // a suite is named after its directory

	// SkipCalls are the ways in which any code that a test calls can skip it.
	SkipCalls []string
}

// A NewFile is a file that a change adds or renames.
type NewFile struct {
	diff.File
	Before    diff.Tree
	Gone      map[string]bool // the paths that the change deletes or renames
	Languages Set
}

// Code lets the guard look in the product's own code for what only serves to pass a test.
type Code struct {
	Indented bool // indentation makes blocks
	NameLast bool // a parameter's type comes before its name

	Equality Patterns // the methods that say whether two values are equal
	Mutators Patterns // the calls that change the collection or counter that they are given
}

// Claims reports whether a file is written in the language.
func (l *Language) Claims(file string) bool {
	return slices.Contains(l.Extensions, path.Ext(file)) ||
		l.FileNames != nil && slices.Contains(l.FileNames, path.Base(file))
}

// Validate reports the mistakes in a language's extensions, syntax and directives.
func (l *Language) Validate() error {
	var errs []error
	fail := func(format string, args ...any) {
		errs = append(errs, fmt.Errorf("language %q: %w", l.Name, fmt.Errorf(format, args...)))
	}
	for _, ext := range l.Extensions {
		if ext == "" || path.Ext(ext) != ext {
			fail("the extension %q must start with its only dot", ext)
		}
	}
	if _, err := regexp.Compile(l.Roles.Import); err != nil {
		fail("%w", err)
	}
	syntax := l.syntax()
	marks := slices.Clone(syntax.Line)
	for _, pair := range syntax.Block {
		marks = append(marks, pair[:]...)
	}
	if slices.Contains(marks, "") || slices.ContainsFunc(syntax.Quotes, func(q lex.Quote) bool { return q.Mark == "" }) {
		fail("a delimiter is empty")
	}
	for _, d := range l.Directives {
		if d.Rule == "" {
			fail("the directive %q has no rule", d.Pattern)
		}
		if len(l.Extensions)+len(l.FileNames) == 0 && !d.AnyLanguage {
			fail("it has no extensions, so no file has the directive %q", d.Pattern)
		}
		if err := d.Validate(); err != nil {
			fail("%w", err)
		}
	}
	return errors.Join(errs...)
}

func (l *Language) syntax() *lex.Syntax {
	if l.Syntax != nil {
		return l.Syntax
	}
	syntax := &lex.Syntax{Line: l.LineComments, Block: l.BlockComments}
	for i, mark := range slices.Concat(l.LongQuotes, l.Quotes) {
		syntax.Quotes = append(syntax.Quotes, lex.Quote{Mark: mark, Multiline: i < len(l.LongQuotes)})
	}
	return syntax
}

// A Set is the languages in force. Where several claim an extension, each part
// comes from the first that has it, and lists are joined.
type Set []Language

// Of returns the languages that claim a file.
func (s Set) Of(file string) Set {
	var claimed Set
	for l := range s.claiming(file) {
		claimed = append(claimed, *l)
	}
	return claimed
}

func (s Set) claiming(file string) iter.Seq[*Language] {
	return func(yield func(*Language) bool) {
		for i := range s {
			if s[i].Claims(file) && !yield(&s[i]) {
				return
			}
		}
	}
}

// Syntax returns how a file writes comments and strings, or nil if no language claims it.
func (s Set) Syntax(file string) *lex.Syntax {
	for l := range s.claiming(file) {
		return l.syntax()
	}
	return nil
}

// Programs returns what all the languages know about command lines.
func (s Set) Programs() []command.Program {
	lists := make([][]command.Program, len(s))
	for i := range s {
		lists[i] = s[i].Programs
	}
	return slices.Concat(lists...)
}

// Tools returns the tools of every language.
func (s Set) Tools() tool.Set {
	var tools tool.Set
	for i := range s {
		tools = append(tools, s[i].Tools...)
	}
	return append(tools, tool.Tool{Commands: s.Programs()})
}
