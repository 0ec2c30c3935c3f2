// Package code finds declarations in source lines and symbols in messages, in any language.
package code

import (
	"strings"

	"github.com/stairwell/stairwell/diag/internal/scan"
)

// A Declaration is what the first line of a function, type or variable says.
// Reading it takes keywords and punctuation, not a grammar, so that it works
// on any language and on code that does not compile.
type Declaration struct {
	Name     string
	Receiver string // of a Go method, or the rest of a Rust impl
	Form     Form
}

// Key is a hash of the name and the receiver.
func (d Declaration) Key() uint64 {
	return scan.Mix(scan.HashSqueezed(d.Receiver), scan.HashSqueezed(d.Name))
}

// A Form is the kind of thing that is declared.
type Form uint8

// The forms.
const (
	FileForm Form = iota // what lies outside every declaration
	TypeForm             // anything with members: a class, an enum, a module
	ValueForm
	FuncForm
	CaseForm // a test or suite that a string names
)

// Declared reads a trimmed line that lies directly inside something of the
// given form. The name is empty if the line declares nothing.
func Declared(line string, inside Form) Declaration {
	for rest := line; ; {
		n := scan.Span(rest, scan.IsWord)
		word, after := rest[:n], rest[n:]
		switch word {
		case "export", "default", "declare", "async", "abstract", "public", "private", "protected",
			"static", "final", "unsafe", "override", "internal", "extern", "pub":
			if word == "pub" && scan.Fits(after, "(") {
				_, after, _ = strings.Cut(after, ")")
			}
			if scan.Fits(after, " ") {
				rest = after[1:]
				continue
			}
		case "func":
			return goFunc(after)
		case "def", "fn", "function", "fun":
			return named(strings.TrimPrefix(after, "*"), FuncForm)
		case "class", "struct", "enum", "trait", "interface", "type", "mod", "module", "namespace", "union":
			return named(after, TypeForm)
		case "impl":
			return Declaration{Name: word, Receiver: strings.TrimRight(after, " {"), Form: TypeForm}
		case "const", "let", "var", "val":
			if word == "const" && scan.Fits(after, " fn ") {
				return named(after[len(" fn"):], FuncForm)
			}
			return variable(after, inside)
		case "it", "test", "describe":
			if title := quotedArgument(after); title != "" {
				return Declaration{Name: title, Form: CaseForm}
			}
		case "", "if", "else", "for", "while", "switch", "catch", "return", "match", "with", "import", "new", "await":
			return Declaration{}
		}
		return method(rest, inside)
	}
}

// named reads the name that follows a keyword and a space.
func named(s string, f Form) Declaration {
	if !scan.Fits(s, " ") {
		return Declaration{}
	}
	s = strings.TrimLeft(s, " ")
	return Declaration{Name: s[:scan.Span(s, isName)], Form: f}
}

func isName(c byte) bool { return scan.IsWord(c) || c == '$' }

func goFunc(s string) Declaration {
	if !scan.Fits(s, " (") {
		return named(s, FuncForm)
	}
	receiver, rest, _ := strings.Cut(s, ")")
	d := named(rest, FuncForm)
	if d.Name == "" || !scan.Fits(rest[len(d.Name)+1:], "(") {
		return Declaration{} // a function literal and its result
	}
	receiver, _, _ = strings.Cut(receiver, "[")
	d.Receiver = scan.LastWord(receiver)
	return d
}

// variable reads what follows "const" or the like. A local variable is part
// of its function, not a declaration that could move by itself.
func variable(s string, inside Form) Declaration {
	if inside >= ValueForm {
		return Declaration{}
	}
	if strings.Contains(s, "=>") || strings.Contains(s, "function") {
		return named(s, FuncForm)
	}
	return named(s, ValueForm)
}

// quotedArgument returns the title in `("title", ...`.
func quotedArgument(s string) string {
	if len(s) < 2 || s[0] != '(' || !isQuote(s[1]) {
		return ""
	}
	title, _, _ := strings.Cut(s[2:], s[1:2])
	return title
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

// method reads a function that has no keyword, as in C, Java, shell and
// JavaScript's classes.
func method(s string, inside Form) Declaration {
	last := scan.LastByte(s)
	if inside == FuncForm || inside == CaseForm || strings.IndexByte("{()}", last) < 0 {
		return Declaration{}
	}
	head, _, found := strings.Cut(s, "(")
	if !found || strings.ContainsAny(head, "=.\"'") || strings.Contains(s, "=>") {
		return Declaration{}
	}
	closed := strings.Count(s, "(") == strings.Count(s, ")")
	body := closed && (last == '{' || last == '}' && inside == TypeForm)
	if !body && (inside != TypeForm || last != '(') {
		return Declaration{}
	}
	if strings.HasSuffix(head, ">") {
		head = head[:max(strings.LastIndexByte(head, '<'), 0)]
	}
	return Declaration{Name: scan.LastWord(head), Form: FuncForm}
}

// IsPreface reports whether a trimmed line is a comment, decorator or
// attribute, all of which belong to the declaration that follows.
func IsPreface(line string) bool {
	marked := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "@")
	inComment := line == "*" || strings.HasPrefix(line, "*") && !scan.IsWord(line[1])
	return marked || inComment || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "/*")
}

// IsDistinctive reports whether a line says enough to be recognised by. Braces and
// "if err != nil" are next to everything.
func IsDistinctive(line string) bool {
	word, rest := scan.NextWord(line)
	for IsCommon(word) {
		word, rest = scan.NextWord(rest)
	}
	return word != ""
}

// IsCommon reports a word that is too frequent to recognise a line by.
func IsCommon(word string) bool {
	switch word {
	case "if", "else", "err", "nil", "return", "break", "continue", "pass", "end", "fi", "done", "try", "catch",
		"finally", "default", "true", "false", "True", "False", "None", "null", "ok", "Ok", "0", "1", "e", "_":
		return true
	}
	return false
}
