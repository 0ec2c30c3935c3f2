package diag

import (
	"cmp"
	"slices"
	"sort"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// Attribute sets the Origin of each finding in after, and returns the findings
// of before that the change fixed. Each list has been through [Identify] on its
// own tree, and comes from a complete run of the same checks.
//
// Findings match one to one, and only if their check, rule, severity, test and
// normalised message agree. They must also be on the same code, which is, in
// order of preference: an unchanged line of the same declaration, wherever that
// declaration is now; a line that moved with its neighbours; or a line edited
// in place. On an unchanged line, the message of a finding that is not a test's
// may differ in a count or in the order of a list. Whatever is left is [New], as
// is every opaque finding.
func Attribute(before, after []Diagnostic, c diff.Change) (fixed []Diagnostic) {
	for i := range after {
		after[i].Origin = New
	}
	if len(before) == 0 || len(after) == 0 {
		return slices.Clone(before)
	}
	old, now := wrap(before), wrap(after)
	setKinds(old, now, c)

	files := pairFiles(old, now, c)
	inParallel(len(files), func(n int) { matchFile(files[n], c) })
	changed := slices.DeleteFunc(slices.Clone(files), func(f *filePair) bool { return f.old.outline == nil })
	matchMovedUnits(changed)
	matchMovedLines(changed)
	matchEditedLines(changed)
	matchTests(files)
	matchReworded(files)
	var gone []finding
	for _, f := range files {
		gone = append(gone, slices.DeleteFunc(f.old.findings, func(x finding) bool { return x.matched })...)
	}
	slices.SortFunc(gone, func(x, y finding) int { return int(x.index - y.index) })
	fixed = slices.Grow(fixed, len(gone))
	for _, x := range gone {
		fixed = append(fixed, *x.d)
	}
	return fixed
}

// A finding is a Diagnostic on its way to a match.
type finding struct {
	d       *Diagnostic
	kind    uint64 // the hash of all that must agree; see setKinds
	line    int
	index   int32
	matched bool
}

func wrap(ds []Diagnostic) []finding {
	fs := make([]finding, len(ds))
	for i := range ds {
		fs[i] = finding{d: &ds[i], line: max(ds[i].Line, 0), index: int32(i)}
	}
	return fs
}

func match(old, now *finding) {
	old.matched, now.matched, now.d.Origin = true, true, Preexisting
}

// A side is one file before or after the change.
type side struct {
	*outline // nil if the change left the file alone, or nothing in it is left to match
	path     string
	findings []finding // by line, kind and column
	edits    []edit    // of the old side
}

type filePair struct {
	old, now side
	changed  bool
}

// pairFiles deals the findings out to files, following renames.
func pairFiles(old, now []finding, c diff.Change) []*filePair {
	was, is := map[string]*filePair{}, map[string]*filePair{}
	var files []*filePair
	for _, f := range c.Files {
		p := &filePair{changed: true}
		if f.Status != diff.Added {
			p.old.path = cmp.Or(f.OldPath, f.Path)
			was[p.old.path] = p
		}
		if f.Status != diff.Deleted {
			p.now.path = f.Path
			is[f.Path] = p
		}
		files = append(files, p)
	}
	find := func(in map[string]*filePair, path string) *filePair {
		if in[path] == nil {
			p := &filePair{old: side{path: path}, now: side{path: path}}
			was[path], is[path] = cmp.Or(was[path], p), cmp.Or(is[path], p)
			files = append(files, p)
		}
		return in[path]
	}
	for _, x := range old {
		s := &find(was, x.d.File).old
		s.findings = append(s.findings, x)
	}
	for _, x := range now {
		s := &find(is, x.d.File).now
		s.findings = append(s.findings, x)
	}
	return slices.DeleteFunc(files, func(p *filePair) bool { return len(p.old.findings)+len(p.now.findings) == 0 })
}

func (s *side) sort() {
	slices.SortFunc(s.findings, func(a, b finding) int {
		if a.line != b.line {
			return cmp.Compare(a.line, b.line)
		}
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.d.Column, b.d.Column), cmp.Compare(a.index, b.index))
	})
}

// on returns the findings on a line, which counts from 1.
func (s *side) on(line int) []finding {
	fs := s.findings[sort.Search(len(s.findings), func(i int) bool { return s.findings[i].line >= line }):]
	return leading(fs, line)
}

// leading returns the findings at the start of fs that are on a line.
func leading(fs []finding, line int) []finding {
	if n := slices.IndexFunc(fs, func(x finding) bool { return x.line != line }); n >= 0 {
		return fs[:n]
	}
	return fs
}

// eachLine calls f with the findings of each line that has any.
func (s *side) eachLine(f func(line int, fs []finding)) {
	for fs := s.findings; len(fs) > 0; {
		first := leading(fs, fs[0].line)
		f(fs[0].line, first)
		fs = fs[len(first):]
	}
}

func anyOpen(fs []finding) bool {
	return slices.ContainsFunc(fs, func(f finding) bool { return !f.matched })
}

// matchLine matches the findings of two lines that are the same code. Where a
// line has several of one kind, those in the same column go first.
func matchLine(old, now []finding) {
	for _, byColumn := range [...]bool{true, false} {
		for i, j := 0, 0; i < len(old) && j < len(now); {
			order := cmp.Compare(old[i].kind, now[j].kind)
			if order == 0 && byColumn {
				order = cmp.Compare(old[i].d.Column, now[j].d.Column)
			}
			switch {
			case old[i].matched || order < 0:
				i++
			case now[j].matched || order > 0:
				j++
			default:
				match(&old[i], &now[j])
			}
		}
	}
}

// matchFile matches all that can be matched without a look at another file.
func matchFile(f *filePair, c diff.Change) {
	old, now := &f.old, &f.now
	old.sort()
	now.sort()
	if !f.changed {
		old.eachLine(func(line int, fs []finding) { matchLine(fs, now.on(line)) })
		return
	}
	old.outline, now.outline = newOutline(readFile(c.Before, old.path)), newOutline(readFile(c.After, now.path))
	matchLine(old.on(0), now.on(0))
	old.eachLine(func(line int, fs []finding) {
		if beyond := line - len(old.lines); beyond > 0 { // at the end of the file, or in one that cannot be read
			matchLine(fs, now.on(len(now.lines)+beyond))
		}
	})
	if old.path != "" && now.path != "" {
		matchNamesakes(old, now)
	}
	// Many tools put a finding about a whole file on its first line. The line
	// that used to be first was not the cause if it is still there.
	if len(old.lines) > 0 && old.lines[0].twin != none {
		matchLine(old.on(1), now.on(1))
	}
	if !anyOpen(old.findings) && !anyOpen(now.findings) {
		old.outline, old.edits, now.outline = nil, nil, nil
	}
}

// A candidate is an unmatched finding that may have changed its place.
type candidate struct {
	*finding
	file         *filePair
	side         *side
	above, below []int32 // the neighbours of a line that may have moved, the nearest first
}

// candidates returns the unmatched findings of each side that pass a test.
func candidates(files []*filePair, test func(candidate) bool) (old, now []candidate) {
	appendFrom := func(all []candidate, f *filePair, s *side) []candidate {
		for i := range s.findings {
			if c := (candidate{finding: &s.findings[i], file: f, side: s}); !c.matched && test(c) {
				all = append(all, c)
			}
		}
		return all
	}
	for _, f := range files {
		old, now = appendFrom(old, f, &f.old), appendFrom(now, f, &f.now)
	}
	return old, now
}

// onChangedLine reports whether the change removed or added the finding's line.
func (c candidate) onChangedLine() bool {
	return c.side.outline != nil && c.line > 0 && c.line <= len(c.side.lines) && c.side.lines[c.line-1].twin == none
}

// matchByKey matches each old candidate with the best of the first few new ones
// that have its key, unless they all score 0.
func matchByKey[K comparable](old, now []candidate, key func(candidate) K, score func(old, now candidate) int) {
	queues := map[K][]*candidate{}
	for i, y := range now {
		if k := key(y); !y.matched {
			queues[k] = append(queues[k], &now[i])
		}
	}
	for _, x := range old {
		if x.matched {
			continue
		}
		waiting := queues[key(x)]
		best, top := none, 0
		for n, y := range waiting[:min(len(waiting), maxCandidates)] {
			if s := score(x, *y); s > top {
				best, top = n, s
			}
		}
		if best != none {
			match(x.finding, waiting[best].finding)
			copy(waiting[1:], waiting[:best]) // the head is short, and the tail may not be
			queues[key(x)] = waiting[1:]
		}
	}
}

// matchTests matches failing tests that their place did not. A test has a name,
// so the same failure is the same wherever in its file it is, or in whichever
// changed file. The exception is a failure that moved from one assertion to
// another, with the first still there: the code under test behaves differently.
func matchTests(files []*filePair) {
	type key struct {
		kind uint64
		file *filePair
	}
	old, now := candidates(files, func(c candidate) bool { return c.d.Test != "" })
	for _, acrossFiles := range [...]bool{false, true} {
		keyOf := func(c candidate) key {
			if acrossFiles && c.file.changed {
				return key{kind: c.kind}
			}
			return key{c.kind, c.file}
		}
		matchByKey(old, now, keyOf, func(x, y candidate) int { return sameAssertion(x, y, acrossFiles) })
	}
}

func sameAssertion(old, now candidate, acrossFiles bool) (score int) {
	switch {
	case acrossFiles && old.d.Source == "":
		return 0 // nothing shows that this is more than a namesake
	case scan.HashSqueezed(old.d.Source) == scan.HashSqueezed(now.d.Source):
		return 2
	case !acrossFiles && (old.line == 0 || now.line == 0 || old.onChangedLine()):
		return 1
	}
	return 0
}
