package testread

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A walker reads a function's body from its tokens, for a reader that has no parser.
type walker struct {
	u      *Func
	others map[int]int // for the top level, where each other function starts and ends
}

func walk(f *File, function language.Function) language.Body {
	u := f.Begin(function)
	w := &walker{u, map[int]int{}}
	if function.Kind == language.TopLevel {
		for _, other := range f.Functions {
			if other.Kind != language.TopLevel && other.Len() > 0 {
				w.others[other.Lo] = other.Hi
			}
		}
	}
	u.Found.Statements = w.statements(function.Span)
	for i := function.Lo; i < function.Hi; i++ {
		switch end, isOther := w.others[i]; {
		case isOther:
			i = end - 1
		case f.Kind(i) == lex.Word:
			noteTable(u, i)
			f.reader.Visit(u, i)
		case f.Is(i, "=", ":=", "++", "--"):
			noteAssignment(u, i)
		}
	}
	noteDefeats(u, u.Found.Statements)
	return u.Found
}

// statements reads a block's inside.
func (w *walker) statements(block lex.Span) []language.Statement {
	var list []language.Statement
	from := block.Lo
	for s := range w.u.Statements(block) {
		if end := w.others[s.Lo]; end >= s.Hi {
			from = end
		}
		isDocstring := s.Len() == 1 && w.u.Kind(s.Lo) == lex.String && s.Lo == 0
		if s.Lo >= from && !isDocstring {
			list = append(list, w.statement(s))
		}
	}
	return list
}

func (w *walker) statement(span lex.Span) language.Statement {
	u, s := w.u, language.Statement{Span: span}
	kind, controls := kindOf(u, span)
	s.Kind = kind
	header, body := span, lex.Span{}
	if controls {
		header, body = splitControl(u.File, span)
		s.Condition = conditionIn(u.File, header)
	}
	if s.Kind == language.If && u.IsConstant(s.Condition) {
		s.Kind = language.Plain
	}
	w.noteDeclared(header)
	for i := header.Lo; i < header.Hi; i++ {
		if end, isOther := w.others[i]; isOther {
			i = end - 1
		} else if opensBlock(u.File, i) {
			block := language.Statement{
				Span: Span(i, u.Next(i)), Kind: blockKind(u.File, i), Inner: w.statements(u.Inside(i)),
			}
			s.Inner, i = append(s.Inner, block), u.Mate(i)
		} else if isRedundant(u.File, i, header) {
			u.AddInert(Span(i, i+1), Span(u.Mate(i), u.Mate(i)+1))
		}
	}
	if body.Len() > 0 {
		s.Inner = append(s.Inner, w.statements(body)...)
	}
	return s
}

// kindOf returns a statement's kind, and whether it has a header and a body.
func kindOf(u *Func, s lex.Span) (kind language.StatementKind, controls bool) {
	first := s.Lo
	if u.Is(first, "async") {
		first++
	}
	if u.Is(first+1, "=", ".", ":=") {
		return simpleKind(u, s), false
	}
	switch u.Token(first) {
	case "if", "unless":
		return language.If, true
	case "else", "elif", "elsif", "except", "rescue", "catch", "case", "default", "when":
		return language.Else, true
	case "for", "foreach", "while", "until", "loop", "do":
		return language.Loop, true
	case "switch", "match":
		return language.Switch, true
	case "try", "with", "finally", "begin", "{":
		return language.Plain, true
	}
	return simpleKind(u, s), false
}

// isPragma tells a directive to the compiler from an include, and from an attribute of a declaration.
func isPragma(u *Func, i int) bool {
	if u.Is(i+1, "[", "!") {
		return u.Function.Kind != language.TopLevel && u.Up(i) >= u.Function.Lo
	}
	return !u.Is(i+1, "include", "import", "region", "endregion")
}

func simpleKind(u *Func, s lex.Span) language.StatementKind {
	switch {
	case u.Is(s.Lo, "#") && isPragma(u, s.Lo):
		return language.Pragma
	case u.Is(s.Lo, "continue", "break"):
		return language.Break
	case u.Is(s.Lo, "return"), u.Is(s.Lo+2, "exit", "Exit", "_exit") && u.Is(s.Lo+4, "0", ")"):
		return language.Return
	}
	return language.Plain
}

// splitControl cuts a statement into its header and what that controls.
func splitControl(f *File, s lex.Span) (header, body lex.Span) {
	keywordEnd := s.Lo + 1
	if f.Is(keywordEnd, "if") {
		keywordEnd++
	}
	end := s.Hi
	colon := f.Find(s, ":")
	switch open := f.Body(s); {
	case open >= s.Lo:
		return Span(s.Lo, open), f.Inside(open)
	case colon >= 0 && (f.reader.Indented || f.Is(s.Lo, "case", "default")):
		end = colon + 1
	case f.Kind(keywordEnd) == '(' && !f.reader.Indented:
		end = f.Next(keywordEnd)
	case f.Is(s.Lo, "else"):
		end = keywordEnd
	}
	const longest = 512 // a chain of headers without braces nests as deep as it is long
	if s.Len() > longest {
		end = s.Hi
	}
	return Span(s.Lo, min(end, s.Hi)), Span(end, s.Hi)
}

func conditionIn(f *File, header lex.Span) lex.Span {
	condition := Span(header.Lo+1, header.Hi)
	if f.Is(condition.Lo, "if") {
		condition.Lo++
	}
	if f.Kind(condition.Hi-1) == ':' {
		condition.Hi--
	}
	return f.Unwrap(condition)
}

// opensBlock tells the braces around statements from those around a value.
func opensBlock(f *File, i int) bool {
	if f.Kind(i) != '{' || f.Mate(i) == i {
		return false
	}
	if f.reader.Indented {
		return f.Token(i) == ""
	}
	if f.Is(i-1, ")", "=>", "->", "|", "||", "else", "async", "move") {
		return true
	}
	s := f.Statement(i)
	if f.Body(s) != i {
		return false
	}
	header := Span(s.Lo, i)
	isValue := f.Is(s.Lo, "import", "use", "export") || f.Find(header, "=", "return", ":", "!") >= 0
	return !isValue || f.Find(header, "function", "fn", "fun", "match") >= 0
}

// blockKind returns the kind of a block inside a statement. That is a function's
// body, unless it is a branch of an expression.
func blockKind(f *File, open int) language.StatementKind {
	holdsCases := func(open int) bool {
		keyword := f.Find(Span(max(f.Statement(open).Lo, open-64), open), "match")
		return keyword >= 0 && f.Kind(open) == '{' && !f.Is(keyword-1, ".") && !f.Is(open-1, "=>")
	}
	switch {
	case f.reader.Indented:
	case f.Is(open-1, "else"), f.Is(open-1, "=>") && holdsCases(f.Up(open)):
		return language.If
	case holdsCases(open):
		return language.Switch
	}
	return language.Closure
}

// isRedundant reports whether a parenthesis is one that formatters add or take
// away: around a lone parameter, or around all that follows a keyword or "=".
func isRedundant(f *File, i int, header lex.Span) bool {
	if f.Kind(i) != '(' {
		return false
	}
	after := f.Next(i)
	if f.Is(after, "=>") {
		return after == i+3
	}
	isLast := after == header.Hi || f.Is(after, ";", ",")
	return isLast && f.Is(i-1, "=", "return", "assert") && f.Find(f.Inside(i), ",") < 0
}

// noteDeclared records the variables of a loop, and the parameters of the
// functions in a statement.
func (w *walker) noteDeclared(header lex.Span) {
	u := w.u
	for i := header.Lo; i < header.Hi; i++ {
		switch end, isOther := w.others[i]; {
		case isOther:
			i = end - 1
		case opensBlock(u.File, i):
			i = u.Mate(i)
		case u.Is(i, "for"):
			names := Span(i+1, min(i+16, header.Hi))
			if u.Kind(names.Lo) == '(' && u.Find(u.Inside(names.Lo), "in", "of", ":") >= 0 {
				names = u.Inside(names.Lo)
			}
			declare(u, Span(names.Lo, u.Find(names, "in", "of", ":")))
		case u.Kind(i) == lex.Word && u.Declares(i) && !u.Function.Title.Has(i):
			u.Assign(u.Token(i), language.Assignment{At: i, Value: Span(i, i+1), Declares: true})
		case u.Is(i, "=>"):
			declare(u, Span(u.Mate(i-1), i))
		case u.Is(i, "as") && u.Is(header.Lo, "with", "except"):
			declare(u, Span(i+1, i+2))
		case u.Kind(i) == '(' && (u.Declares(i-1) || u.Declares(i) || u.Is(i-1, "catch")):
			declare(u, u.Inside(i))
		}
	}
}

func declare(u *Func, names lex.Span) {
	for i := names.Lo; i < names.Hi; i++ {
		if u.Kind(i) == lex.Word && !u.Is(i-1, ":", ".", "=") && !isDeclarer(u.File, i) {
			u.Assign(u.Token(i), language.Assignment{At: i, Declares: true})
		}
	}
}

func isDeclarer(f *File, i int) bool { return f.Is(i, "const", "let", "var", "val", "mut") }

// noteAssignment reads the statement whose operator is at i.
func noteAssignment(u *Func, i int) {
	statement := u.Statement(i)
	if around := u.Found.Around(i); len(around) > 0 && around[0].Lo > statement.Lo {
		statement = around[0].Span // it follows a header on the same line
	}
	if u.Up(i) != u.Up(statement.Lo) || i-statement.Lo > 24 {
		return
	}
	targets, value := Span(statement.Lo, i), Span(i+1, statement.Hi)
	if end := u.Find(value, ";"); end >= 0 {
		value.Hi = end
	}
	if colon := u.Find(targets, ":"); colon >= 0 {
		targets.Hi = colon
	}
	isCompound := strings.IndexByte("+-*/|&^%", u.Kind(i-1)) >= 0
	for j := targets.Lo; j < targets.Hi; j++ {
		if u.Kind(j) != lex.Word || u.Kind(j-1) == '.' || isDeclarer(u.File, j) {
			continue
		}
		a := language.Assignment{At: j, Value: value, Declares: isDeclarer(u.File, statement.Lo)}
		if isCompound || u.Is(j+1, ".", "[") {
			a.Value = lex.Span{}
		}
		u.Assign(u.Token(j), a)
	}
	noteNamedTable(u, targets.Hi-1, value)
}

// noteDefeats marks the statements inside which no assertion can fail the test.
func noteDefeats(u *Func, list []language.Statement) {
	for n := range list {
		s := &list[n]
		switch {
		case u.IsNever(*s):
			s.Defeats = "is never reached"
		case u.Is(s.Lo, "try") && swallows(u, list[n+1:]):
			s.Defeats = "has its failure caught"
		case isNeverCalled(u, *s):
			s.Defeats = "is in a function that is never called"
		case u.reader.Defeats != nil:
			s.Defeats = u.reader.Defeats(u, *s)
		}
		noteDefeats(u, s.Inner)
	}
}

// IsNever reports whether a statement has a false condition, or loops over nothing.
func (f *File) IsNever(s language.Statement) bool {
	if s.Kind == language.Loop {
		end := f.Normal(Span(max(s.Condition.Lo, s.Condition.Hi-4), s.Condition.Hi))
		for _, nothing := range []string{"in[]", "of[]", "range 0", "range(0)"} {
			if strings.HasSuffix(end, nothing) {
				return true
			}
		}
	}
	return f.Is(s.Lo, "if", "elif", "else", "while") &&
		slices.ContainsFunc(f.Split(s.Condition, "&&", "and"), func(part lex.Span) bool {
			return part.Len() == 1 && (f.Is(part.Lo, "false", "False", "0") || isNil(f, part.Lo))
		})
}

// swallows reports whether the handlers that start a list drop a failed assertion.
func swallows(u *Func, list []language.Statement) bool {
	for _, handler := range list {
		if !u.Is(handler.Lo, "catch", "except") {
			break
		}
		catches := u.reader.Catches == nil || handler.Condition.Len() == 0 ||
			u.Holds(handler.Condition, u.reader.Catches...)
		handsOn := u.Holds(handler.Span, "throw", "raise", "fail", "reject", "done", "push", "append")
		if catches && !handsOn && !u.Found.Asserts(handler.Span) {
			return true
		}
	}
	return false
}

// isNeverCalled reports whether a statement declares a local function that nothing names.
func isNeverCalled(u *Func, s language.Statement) bool {
	const longest = 2000
	whole, name := u.Function.Span, s.Lo+1
	isLocal := u.Function.Kind != language.TopLevel && len(u.Found.Around(s.Lo)) == 3 && whole.Len() < longest
	if !isLocal || len(s.Inner) != 1 || u.Kind(name) != lex.Word || u.Is(u.Statement(s.Lo-1).Lo, "@") {
		return false
	}
	body := s.Inner[0].Lo
	isFunction := u.Declares(name) || isDeclarer(u.File, s.Lo) && u.Up(body) == u.Up(s.Lo) && u.Is(body-1, "=>", "||")
	isUsed := u.Holds(Span(whole.Lo, name), u.Token(name)) || u.Holds(Span(s.Hi, whole.Hi), u.Token(name))
	return isFunction && (u.Is(name, "_") || !isUsed)
}
