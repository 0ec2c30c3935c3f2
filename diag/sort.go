package diag

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/code"
)

// Order is what [Sort] knows beyond the findings. The zero value is ready to use.
type Order struct {
	// Rank places a file in the package graph: a package ranks lower than
	// those that depend on it. It is called once for each file, and may be nil.
	Rank func(file string) int

	// Change is what was checked. Errors about a symbol whose declaration it
	// edited come before their peers.
	Change diff.Change
}

// Sort puts likely causes before their consequences. It orders by, in turn:
// blocking before the rest; severity; [Class], guessed from the rule and the
// message if it is empty; rank; the symbol at fault, with those that the change
// edited first, and then those behind most errors; file, line and column. The
// result does not depend on the order that the findings came in.
func Sort(ds []Diagnostic, o Order) {
	cs, files, groups := causes{change: o.Change}, map[string]*sortedFile{}, map[topic]*group{}
	keys, ungrouped := make([]sortKey, len(ds)), &group{}
	for i := range ds {
		d := &ds[i]
		file := files[d.File]
		if file == nil {
			file = &sortedFile{}
			if files[d.File] = file; o.Rank != nil {
				file.rank = o.Rank(d.File)
			}
		}
		class, g := classOf(d), ungrouped
		if t := cs.topicOf(d, class); t != (topic{}) {
			g = cmp.Or(groups[t], &group{edited: t.cause != nil})
			groups[t] = g
			g.add(d, file.rank)
		}
		keys[i] = sortKey{tier: tier(d), stage: slices.Index(stages, class), file: file, group: g, line: d.Line, index: i}
	}
	placeGroups(slices.Collect(maps.Values(groups)))
	for place, name := range slices.Sorted(maps.Keys(files)) {
		files[name].place = place
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		switch {
		case a.tier != b.tier || a.stage != b.stage:
			return cmp.Or(a.tier-b.tier, a.stage-b.stage)
		case a.file.rank != b.file.rank:
			return cmp.Compare(a.file.rank, b.file.rank)
		case a.group.place != b.group.place:
			return a.group.place - b.group.place
		case a.file != b.file:
			return a.file.place - b.file.place
		case a.line != b.line:
			return cmp.Compare(a.line, b.line)
		}
		return comparePlaces(&ds[a.index], &ds[b.index])
	})
	permute(ds, keys)
}

// A sortKey is sorted in place of the finding at its index, which is too large to shuffle.
type sortKey struct {
	tier, stage, line, index int
	file                     *sortedFile
	group                    *group
}

// A sortedFile is a file's rank, and its place by name.
type sortedFile struct{ rank, place int }

// permute moves each finding once, to where its key is, by following each cycle.
func permute(ds []Diagnostic, keys []sortKey) {
	for start := range keys {
		held, at := ds[start], start
		for from := keys[at].index; from != start; at, from = from, keys[from].index {
			ds[at], keys[at].index = ds[from], at
		}
		ds[at], keys[at].index = held, at
	}
}

func tier(d *Diagnostic) int {
	t := 1 + slices.Index([]Severity{Warning, Info}, d.Severity)
	if !d.Blocking {
		t += 3
	}
	return t
}

func comparePlaces(a, b *Diagnostic) int {
	if order := cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Column, b.Column), strings.Compare(a.Check, b.Check), strings.Compare(a.Test, b.Test),
		strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message), strings.Compare(a.Digest, b.Digest),
		cmp.Compare(a.Origin, b.Origin))
}

// A topic is the symbol that a compiler's error is about. The zero topic is none.
type topic struct {
	cause *cause
	name  string // if no cause is known
}

func (cs *causes) topicOf(d *Diagnostic, class Class) topic {
	if c := cs.of(d, class); c != nil {
		return topic{cause: c}
	}
	if class == Resolution {
		return topic{name: code.MissingName(d.Message)}
	}
	return topic{}
}

// A group is the errors of one topic.
type group struct {
	edited      bool // the change edited the symbol
	size, place int
	first       *Diagnostic // by rank and place
	rank        int         // that of the first
}

func (g *group) add(d *Diagnostic, rank int) {
	if g.size++; g.first == nil || cmp.Or(cmp.Compare(rank, g.rank), comparePlaces(d, g.first)) < 0 {
		g.first, g.rank = d, rank
	}
}

// placeGroups gives a negative place to the groups that have a cause in the change
// or several errors, and so brings each together ahead of the rest.
func placeGroups(groups []*group) {
	groups = slices.DeleteFunc(groups, func(g *group) bool { return !g.edited && g.size <= 1 })
	slices.SortFunc(groups, func(a, b *group) int {
		if a.edited && !b.edited {
			return -1
		} else if b.edited && !a.edited {
			return 1
		}
		return cmp.Or(b.size-a.size, cmp.Compare(a.rank, b.rank), comparePlaces(a.first, b.first))
	})
	for n, g := range groups {
		g.place = n - len(groups)
	}
}
