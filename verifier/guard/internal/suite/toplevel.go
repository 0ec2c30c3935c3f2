package suite

import (
	"cmp"
	"slices"
	"sort"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// topLevelDeviation is deviationIn for the code outside a file's functions. That may
// be put in another order and may follow tests to another file, and a definition
// may go with its last use.
func (c *comparison) topLevelDeviation(old *function) *deviation {
	homes := map[*file]bool{}
	for _, fn := range old.file.functions {
		isKept := fn.partner != nil && (fn != old || len(old.file.functions) == 1)
		if !isKept || homes[fn.partner.file] {
			continue
		}
		f := fn.partner.file
		homes[f] = true
		if now := f.functions[len(f.functions)-1]; now.Kind == language.TopLevel {
			if found := c.topLevelDeviationIn(old, now.read()); found != nil {
				return found
			}
		}
	}
	return nil
}

func (c *comparison) topLevelDeviationIn(old, now *function) *deviation {
	names, isHome := renaming{c, old, now}, old.partner == now
	before, after := unwrapped(old, names.steps(old)), unwrapped(now, names.steps(now))
	waiting := map[string][]*step{}
	for _, s := range after {
		waiting[s.text] = append(waiting[s.text], s)
	}
	used := map[string]bool{}
	for _, fn := range now.file.functions {
		for _, word := range fn.words() {
			used[word] = true
		}
	}
	for _, s := range before {
		alike := waiting[s.text]
		if n := slices.IndexFunc(candidates(alike),
			func(t *step) bool { return align(s.inner, t.inner) == nil }); n >= 0 {
			alike[n].original = s
			alike[0], alike[n] = alike[n], alike[0]
			waiting[s.text] = alike[1:]
			continue
		}
		defined := old.definedBy(s)
		if slices.ContainsFunc(defined, func(name string) bool { return used[name] }) || len(defined) == 0 && isHome {
			return altered(old, now, s)
		}
	}
	var effect *deviation
	for _, s := range after {
		redefines := slices.ContainsFunc(now.definedBy(s), func(name string) bool {
			return old.isLocal(name) || old.imports(name)
		})
		diverts := isExit(s.Statement) || s.Kind == language.Pragma || now.holdsOldTest(s)
		switch isAdded := s.original == nil && isHome; {
		case s.original != nil && newDataFlow(now).through([]*step{s}, addition{}) != nil,
			isAdded && (redefines || diverts || len(now.overrides(s.Span)) > 0):
			return interferes(now, s)
		case isAdded && effect == nil && now.isEffect(s):
			effect = precedes(now, s)
		}
	}
	return cmp.Or(changedImport(old, now), effect)
}

// unwrapped puts the statements inside a class or suite in its place, and leaves
// out those that have nothing of their own.
func unwrapped(top *function, steps []*step) []*step {
	var flat []*step
	for _, s := range steps {
		inside := top.functionsIn(s.Span)
		holdsFunctions := len(inside) > 0
		switch {
		case holdsFunctions && len(unpaired(inside)) == len(inside): // it is new, or gone, with all of its tests
		case holdsFunctions && (s.Kind == language.Plain || s.Kind == language.Closure):
			flat = append(flat, unwrapped(top, s.inner)...)
		case holdsFunctions: // a loop or condition around tests must stay as it is
			flat = append(append(flat, &step{Statement: s.Statement, text: s.text, names: s.names}),
				unwrapped(top, s.inner)...)
		case s.text != "" || len(s.inner) > 0:
			flat = append(flat, s)
		}
	}
	return flat
}

// functionsIn returns the functions that start in a span of the top level.
func (fn *function) functionsIn(s lex.Span) []*function {
	all := fn.file.functions[:len(fn.file.functions)-1]
	for len(all) > 0 && all[len(all)-1].Len() == 0 {
		all = all[:len(all)-1]
	}
	all = all[sort.Search(len(all), func(n int) bool { return all[n].Lo >= s.Lo }):]
	return all[:sort.Search(len(all), func(n int) bool { return all[n].Lo >= s.Hi })]
}

func (fn *function) holdsOldTest(s *step) bool {
	return slices.ContainsFunc(fn.functionsIn(s.Span), func(f *function) bool { return f.isTest() && f.partner != nil })
}

// definedBy returns the names that a step of the top level gives values.
func (fn *function) definedBy(s *step) []string {
	var names []string
	for _, i := range s.reads {
		if a, isTarget := fn.assignmentAt(i); isTarget && (a.Value.Len() > 0 || !a.Declares || i == s.reads[0]) {
			names = append(names, fn.file.tokens.Token(i))
		}
	}
	return names
}

func (fn *function) imports(name string) bool {
	return slices.ContainsFunc(fn.body.Imports, func(imported language.Import) bool {
		return slices.Contains(imported.Names, name)
	})
}
