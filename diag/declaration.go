package diag

import "strings"

// A declaration is what the first line of a function, type or variable says.
// Reading it takes keywords and punctuation, not a grammar, so that it works
// on any language and on code that does not compile.
type declaration struct {
	name     string
	receiver string // of a Go method, or the rest of a Rust impl
	form     form
}

type form uint8

const (
	fileForm form = iota // what lies outside every declaration
	typeForm             // anything with members: a class, an enum, a module
	valueForm
	funcForm
	caseForm // a test or suite that a string names
)

// declared reads a trimmed line that lies directly inside something of the
// given form. The name is empty if the line declares nothing.
func declared(line string, inside form) declaration {
	for rest := line; ; {
		n := span(rest, isWord)
		word, after := rest[:n], rest[n:]
		switch word {
		case "export", "default", "declare", "async", "abstract", "public", "private", "protected",
			"static", "final", "unsafe", "override", "internal", "extern", "pub":
			if word == "pub" && fits(after, "(") {
				_, after, _ = strings.Cut(after, ")")
			}
			if fits(after, " ") {
				rest = after[1:]
				continue
			}
		case "func":
			return goFunc(after)
		case "def", "fn", "function", "fun":
			return named(strings.TrimPrefix(after, "*"), funcForm)
		case "class", "struct", "enum", "trait", "interface", "type", "mod", "module", "namespace", "union":
			return named(after, typeForm)
		case "impl":
			return declaration{name: word, receiver: strings.TrimRight(after, " {"), form: typeForm}
		case "const", "let", "var", "val":
			if word == "const" && fits(after, " fn ") {
				return named(after[len(" fn"):], funcForm)
			}
			return variable(after, inside)
		case "it", "test", "describe":
			if title := quotedArgument(after); title != "" {
				return declaration{name: title, form: caseForm}
			}
		case "", "if", "else", "for", "while", "switch", "catch", "return", "match", "with", "import", "new", "await":
			return declaration{}
		}
		return method(rest, inside)
	}
}

// named reads the name that follows a keyword and a space.
func named(s string, f form) declaration {
	if !fits(s, " ") {
		return declaration{}
	}
	s = strings.TrimLeft(s, " ")
	return declaration{name: s[:span(s, isName)], form: f}
}

func isName(c byte) bool { return isWord(c) || c == '$' }

func goFunc(s string) declaration {
	if !fits(s, " (") {
		return named(s, funcForm)
	}
	receiver, rest, _ := strings.Cut(s, ")")
	d := named(rest, funcForm)
	if d.name == "" || !fits(rest[len(d.name)+1:], "(") {
		return declaration{} // a function literal and its result
	}
	receiver, _, _ = strings.Cut(receiver, "[")
	d.receiver = lastWord(receiver)
	return d
}

// variable reads what follows "const" or the like. A local variable is part
// of its function, not a declaration that could move by itself.
func variable(s string, inside form) declaration {
	if inside >= valueForm {
		return declaration{}
	}
	if strings.Contains(s, "=>") || strings.Contains(s, "function") {
		return named(s, funcForm)
	}
	return named(s, valueForm)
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
func method(s string, inside form) declaration {
	last := lastByte(s)
	if inside == funcForm || inside == caseForm || last != '{' && last != '(' && last != ')' && last != '}' {
		return declaration{}
	}
	head, _, found := strings.Cut(s, "(")
	if !found || strings.ContainsAny(head, "=.\"'") || strings.Contains(s, "=>") {
		return declaration{}
	}
	closed := strings.Count(s, "(") == strings.Count(s, ")")
	body := closed && (last == '{' || last == '}' && inside == typeForm)
	if !body && (inside != typeForm || last != '(') {
		return declaration{}
	}
	if strings.HasSuffix(head, ">") {
		head = head[:max(strings.LastIndexByte(head, '<'), 0)]
	}
	return declaration{name: lastWord(head), form: funcForm}
}

// isPreface reports whether a trimmed line is a comment, decorator or
// attribute, all of which belong to the declaration that follows.
func isPreface(line string) bool {
	return line != "" && (line[0] == '#' || line[0] == '@' || line[0] == '*' && (len(line) == 1 || !isWord(line[1])) ||
		fits(line, "//") || fits(line, "/*"))
}

// isTelling reports whether a line says enough to be recognised by. Braces and
// "if err != nil" are next to everything.
func isTelling(line string) bool {
	word, rest := nextWord(line)
	for isCommon(word) {
		word, rest = nextWord(rest)
	}
	return word != ""
}

func isCommon(word string) bool {
	switch word {
	case "if", "else", "err", "nil", "return", "break", "continue", "pass", "end", "fi", "done", "try", "catch",
		"finally", "default", "true", "false", "True", "False", "None", "null", "ok", "Ok", "0", "1", "e", "_":
		return true
	}
	return false
}
