package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
)

// A deviation is the first thing that keeps an old function from being shown preserved.
type deviation struct {
	place finding.Place
	what  string

	bypasses bool // it may keep an old assertion from failing
}

func altered(old, now *function, s *step) *deviation {
	what := s.quoted(old) + " in " + now.describe() + " was changed, moved or removed"
	return &deviation{place: now.place(), what: what}
}

func interferes(now *function, s *step) *deviation {
	what := s.quoted(now) + " in " + now.describe() + " may keep an old assertion from failing"
	return &deviation{now.file.placeOf(s.Lo), what, true}
}

func precedes(now *function, s *step) *deviation {
	what := s.quoted(now) + " in " + now.describe() + " now runs before an old assertion"
	return &deviation{place: now.file.placeOf(s.Lo), what: what}
}

// quoted shows a statement without its block.
func (s *step) quoted(in *function) string {
	shown := s.Span
	if len(s.Inner) > 0 && s.Inner[0].Lo > s.Lo {
		shown.Hi = s.Inner[0].Lo
	}
	return language.Quote(strings.TrimRight(in.file.tokens.Source(shown), " {"))
}

// deviationIn returns nil if a function is preserved: each old statement is still
// there, in the same order and under the same control flow; names were changed
// consistently; and no added statement exits, or alters what an old one reads.
func (c *comparison) deviationIn(old, now *function) *deviation {
	names := renaming{c, old.read(), now.read()}
	before, after := names.steps(old), names.steps(now)
	if lost := align(before, after); lost != nil {
		return altered(old, now, lost)
	}
	w := newDataFlow(now)
	if s := w.through(after, addition{}); s != nil {
		return interferes(now, s)
	}
	found := changedImport(old, now)
	if found != nil || w.effect == nil || w.effect.Lo >= now.lastOldAssertion(old, after) {
		return found
	}
	return precedes(now, w.effect)
}

// align finds the old steps in order among the new ones, and returns the first that is not there.
func align(before, after []*step) *step {
	next := 0
	for n, old := range before {
		lost := old
		for ; next < len(after) && lost != nil; next++ {
			now := after[next]
			// An "else" means what it did only after the statement that it followed.
			follows := old.Kind != language.Else || next == 0 || n > 0 && after[next-1].original == before[n-1]
			if now.text == old.text && now.Kind == old.Kind && follows {
				if lost = align(old.inner, now.inner); lost == nil {
					now.original = old
				}
			}
		}
		if lost != nil {
			return lost
		}
	}
	return nil
}

// A dataFlow follows the names in a function whose old steps have all been found.
type dataFlow struct {
	in              *function
	renamed, origin map[string]string // from each old name to its new one, and back
	altered         map[string]*step  // the names that an added step has assigned since an old one did
	effect          *step             // the first added step that is there for its effect
}

func newDataFlow(in *function) *dataFlow {
	return &dataFlow{in: in, renamed: map[string]string{}, origin: map[string]string{}, altered: map[string]*step{}}
}

// An addition says what new statements a step is inside.
type addition struct{ block, loop, closure bool }

// through returns the first step that may change what the old ones do.
func (w *dataFlow) through(steps []*step, around addition) *step {
	for _, s := range steps {
		added := around.block || s.original == nil
		staysInside := around.closure || s.Kind == language.Break && around.loop
		diverts := isExit(s.Statement) && !staysInside || s.Kind == language.Pragma
		if added && diverts || !added && !w.renames(s) {
			return s
		}
		if culprit := w.assigns(s, added, around.block); culprit != nil {
			return culprit
		}
		if added && w.effect == nil && w.in.isEffect(s) {
			w.effect = s
		}
		inside := addition{
			block:   added,
			loop:    around.loop || added && s.Kind == language.Loop,
			closure: around.closure || added && s.Kind == language.Closure,
		}
		if culprit := w.through(s.inner, inside); culprit != nil {
			return culprit
		}
	}
	return nil
}

// renames records the names of a preserved step, and reports whether they agree with those so far.
func (w *dataFlow) renames(s *step) bool {
	for k, now := range s.names {
		was := s.original.names[k]
		helper := w.in.file.side.helpers[now]
		isOtherHelper := helper != nil && helper.partner != nil && helper.partner.Name != was && !w.in.isLocal(now)
		if cmp.Or(w.renamed[was], now) != now || cmp.Or(w.origin[now], was) != was || isOtherHelper {
			return false
		}
		w.renamed[was], w.origin[now] = now, was
	}
	return true
}

// assigns follows the names that a step assigns and reads. It returns the added
// step whose value a preserved one reads, if there is one.
func (w *dataFlow) assigns(s *step, added, inAddedBlock bool) *step {
	var reset []string
	for _, i := range s.reads {
		name := w.in.file.tokens.Token(i)
		a, isTarget := w.in.assignmentAt(i)
		isParameter := len(s.inner) > 0 && a.Value.Len() == 0
		endsWithAddition := a.Declares && (inAddedBlock || isParameter || s.Kind != language.Plain)
		switch {
		case added && isTarget && !endsWithAddition:
			w.altered[name] = s
		case added || w.in.file.tokens.Kind(i-1) == '.':
		case isTarget && (a.Declares || a.Value.Len() > 0):
			reset = append(reset, name)
		case w.altered[name] != nil:
			return w.altered[name]
		}
	}
	for _, name := range reset {
		delete(w.altered, name)
	}
	return nil
}

// assignmentAt returns the assignment whose target is a token.
func (fn *function) assignmentAt(i int) (language.Assignment, bool) {
	all := fn.body.Assignments[fn.file.tokens.Token(i)]
	if n, found := slices.BinarySearchFunc(all, i, func(a language.Assignment, i int) int { return a.At - i }); found {
		return all[n], true
	}
	return language.Assignment{}, false
}

// changedImport finds a name that is now taken from somewhere else.
func changedImport(old, now *function) *deviation {
	from := map[string][]string{}
	for _, imported := range old.body.Imports {
		for _, name := range imported.Names {
			from[name] = append(from[name], imported.From)
		}
	}
	if len(from) == 0 {
		return nil
	}
	for _, fn := range now.file.functions {
		if fn.partner == nil && !fn.isTest() && from[fn.Name] != nil {
			what := language.Quote(fn.Name) + " was imported, and is now declared among the tests"
			return &deviation{fn.place(), what, true}
		}
	}
	for _, imported := range now.body.Imports {
		for _, name := range imported.Names {
			if from[name] != nil && !slices.Contains(from[name], imported.From) {
				return &deviation{place: now.file.placeOf(imported.Lo),
					what: language.Quote(name) + " is now imported from " + language.Quote(imported.From)}
			}
		}
	}
	return nil
}
