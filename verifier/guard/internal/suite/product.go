package suite

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language/lex"
)

// productNames is what the change did to the code that the tests cover.
type productNames struct {
	added   map[string]bool // the names that none of its changed files had
	gone    map[string]bool // the names that they had, and have no longer
	dropped map[string]bool // those of gone that were its own, and that no changed test still has
}

// productNames reads the product's side of the change, when a test is not the same.
func (c *comparison) productNames() *productNames {
	if c.names != nil {
		return c.names
	}
	p := &productNames{added: map[string]bool{}, gone: map[string]bool{}, dropped: map[string]bool{}}
	had := map[string]bool{} // true for a name that is not only a member of something else
	for _, e := range c.edits {
		c.eachName(e.Before, c.before, func(name string, isMember bool) { had[name] = had[name] || !isMember })
		c.eachName(e.After, c.after, func(name string, _ bool) { p.added[name] = true })
	}
	for name, isOwn := range had {
		p.gone[name], p.added[name] = !p.added[name], false
		p.dropped[name] = p.gone[name] && isOwn && len(name) > 2
	}
	for _, fn := range c.after.all {
		for _, word := range fn.words() {
			delete(p.dropped, strings.Trim(word, `"`))
		}
	}
	c.names = p
	return p
}

// eachName visits the names in a source of the product, outside its tests. A
// string counts if it holds one name, as in a table of commands.
func (c *comparison) eachName(s Source, on *side, visit func(name string, isMember bool)) {
	if s.Scan == nil || c.languages.IsTest(s.Path) {
		return
	}
	f := on.files[s.Path]
	if f == nil {
		f = &file{tokens: lex.Tokenize(s.Scan(), false)}
	}
	var tests []lex.Span
	for _, fn := range f.functions {
		tests = append(tests, fn.Span)
	}
	t := f.tokens
	eachOutside(t.All(), merged(tests), func(i int) {
		switch name := strings.Trim(t.Value(i), `"`); {
		case t.Kind(i) == lex.Word && !t.IsLiteral(i):
			visit(name, t.Kind(i-1) == '.')
		case t.Kind(i) == lex.String && slices.Equal(lex.Words(name), []string{name}):
			visit(name, false)
		}
	})
}

// dropsAny reports whether part of a test names something that the product no longer has.
func (p *productNames) dropsAny(fn *function, s lex.Span) bool {
	t := fn.file.tokens
	for i := s.Lo; i < s.Hi; i++ {
		if p.dropped[strings.Trim(t.Value(i), `"`)] && (!fn.isLocal(t.Token(i)) || t.Kind(i-1) == '.') {
			return true
		}
	}
	return false
}
