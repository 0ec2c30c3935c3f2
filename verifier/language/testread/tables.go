package testread

import (
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// tableAt returns what the loop or parametrised test at i runs over, if anything.
func tableAt(f *File, i int) lex.Span {
	if f.Is(i, "of", "in") {
		s := f.Statement(i)
		if body := f.Body(s); f.Is(s.Lo, "for") && body > i {
			if up := f.Up(i); up > s.Lo {
				body = f.Mate(up)
			}
			return Span(i+1, body)
		}
	}
	if f.reader.Table == nil {
		return lex.Span{}
	}
	return f.reader.Table(f, i)
}

// iterates reports whether any loop or test in the file runs over a name.
func iterates(f *File, name string) bool {
	if f.iterated == nil {
		f.iterated = map[string]bool{}
		for i := range f.All().Hi {
			if f.Kind(i) != lex.Word {
				continue
			}
			table := tableAt(f, i)
			for j := table.Lo; j < min(table.Hi, table.Lo+4); j++ {
				f.iterated[f.Token(j)] = true
			}
		}
	}
	return f.iterated[name]
}

// noteTable reads a table that is written where it is run over, and what cuts one short.
func noteTable(u *Func, i int) {
	table := tableAt(u.File, i)
	switch {
	case table.Len() == 0:
		if shrinks(u.File, i) && iterates(u.File, u.Token(i)) && isList(u.File, i) {
			u.LeaveOut(u.Statement(i))
		}
	case isSliced(u.File, table.Lo) && isList(u.File, table.Lo):
		u.LeaveOut(table)
	case u.Kind(table.Lo) == '[' && isSliced(u.File, u.Mate(table.Lo)):
		u.LeaveOut(Span(u.Next(table.Lo), table.Hi))
	default:
		u.AddRows(table)
	}
}

// isList reports whether the file spells out the list that is named at i. Other
// collections are the product's results, which a test may cut as it likes.
func isList(f *File, i int) bool {
	if f.lists == nil {
		f.lists = map[string]bool{}
		for name := range f.All().Hi {
			assignment := f.Find(Span(name, min(name+16, f.Statement(name).Hi)), "=")
			isSpelledOut := f.Is(assignment+1, "[", "(", "{", "vec") && f.Mate(assignment+1) != assignment+2
			if f.Kind(name) == lex.Word && assignment >= 0 && isSpelledOut {
				f.lists[f.Token(name)] = true
			}
		}
	}
	return f.lists[f.Token(i)]
}

// shrinks reports whether a statement takes items out of the collection named at i.
func shrinks(f *File, i int) bool {
	switch f.Kind(i + 1) {
	case '.':
		return f.Is(i+2, "pop", "shift", "splice", "remove", "clear", "truncate", "retain") && f.Statement(i).Lo == i
	case '[':
		return f.Is(i-1, "del", "delete")
	case '=':
		return f.Token(i+2) == f.Token(i) && isSliced(f, i+2)
	}
	return false
}

// isSliced reports whether only a part is taken of the collection that ends at i.
func isSliced(f *File, i int) bool {
	if f.Kind(i+1) == '[' {
		return f.Find(f.Inside(i+1), ":") >= 0
	}
	return f.Kind(i+1) == '.' && f.Is(i+2, "slice", "filter")
}

// LeaveOut records code that keeps a test from running over all of its table.
func (u *Func) LeaveOut(s lex.Span) {
	skip := u.Mark(s.Lo, language.FewerRows, language.Quote(u.Source(s))+" leaves out some of a test's cases")
	skip.Conditional, skip.Usual = true, true
	u.AddSkips(skip)
}

// noteNamedTable reads a table that is given a name, and run over elsewhere.
func noteNamedTable(u *Func, name int, value lex.Span) {
	if u.Is(value.Lo, "[", "(", "{", "&", "vec") && value.Len() >= 3 && iterates(u.File, u.Token(name)) {
		u.AddRows(value)
	}
}

// AddRows records the items of a list, or the lines of a table in a template string.
func (u *Func) AddRows(table lex.Span) {
	if u.Kind(table.Lo) == lex.String && strings.Contains(u.Token(table.Lo), "|") {
		start := table.Lo + 1
		for i := start; i < table.Hi; i = u.Next(i) {
			if u.Kind(i) == lex.String && (strings.Contains(u.Token(i), "\n") || i == table.Hi-1) {
				u.Found.Rows, start = append(u.Found.Rows, Span(start, i)), i+1
			}
		}
		return
	}
	if cast := u.Find(table, "as", "satisfies", ":"); cast >= 0 {
		table.Hi = cast
	}
	if open := u.Mate(table.Hi - 1); open < table.Hi-1 && (open == table.Lo || u.Is(open-1, "!", "&")) {
		u.Found.Rows = append(u.Found.Rows, u.Args(open)...)
	}
}
