package diag

import (
	"cmp"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/code"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

const (
	// maxCandidates bounds the matches that are weighed for one finding, which
	// keeps thousands of equal findings from costing their square.
	maxCandidates = 8

	// rivalReach is how many lines around a candidate may claim to be a line's
	// edited form in its stead.
	rivalReach = 4

	// maxWords bounds the words by which lines are compared.
	maxWords = 64
)

// An edit is the lines that differ between a unit and its partner.
type edit struct {
	unit  *unit
	now   *side // the partner's
	hunks []diff.Hunk
}

// matchNamesakes compares the units that have one name on both sides of a file.
func matchNamesakes(old, now *side) {
	for i := range old.units {
		if v := now.unitByID(old.units[i].id); v != nil {
			compare(old, now, &old.units[i], v)
		}
	}
}

// compare makes two units partners, matches the findings on the lines that they
// share, and records the rest as an edit.
func compare(old, now *side, u, v *unit) {
	u.partner, v.partner = v, u
	hunks := diff.Slices(u.keys(), v.keys())

	i, j := 0, 0
	unchangedTo := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			if a, b := u.lines[i], v.lines[j]; u.owns(a) {
				old.lines[a].twin, now.lines[b].twin = b, a
				if fs := old.on(int(a) + 1); len(fs) > 0 {
					matchLine(fs, now.on(int(b)+1))
				}
			}
		}
	}
	for _, h := range hunks {
		unchangedTo(h.OldLine - 1)
		i, j = i+h.OldCount, j+h.NewCount
	}
	unchangedTo(len(u.lines))
	if len(hunks) > 0 {
		old.edits = append(old.edits, edit{unit: u, now: now, hunks: hunks})
	}
}

// matchEditedLines matches findings on lines that were edited in place. It comes
// after the moves, or a line that is intact elsewhere could be taken for the
// former self of a similar new one.
func matchEditedLines(files []*filePair) {
	inParallel(len(files), func(n int) {
		var old, now hunkSide
		for _, e := range files[n].old.edits {
			for _, h := range joinHunks(e.unit, e.hunks) {
				if old.load(&files[n].old, e.unit, h.OldLine, h.OldCount) && now.load(e.now, e.unit.partner, h.NewLine, h.NewCount) {
					matchHunk(&old, &now)
				}
			}
		}
	})
}

// keys returns what the diff sees of each of the unit's lines. Of a unit
// inside it, that is only the name.
func (u *unit) keys() []uint64 {
	keys := make([]uint64, 0, len(u.lines))
	for _, i := range u.lines {
		if owner := u.in.unitOf(i); owner != u {
			keys = append(keys, owner.Key())
		} else {
			keys = append(keys, u.in.lines[i].hash)
		}
	}
	return keys
}

// joinHunks joins hunks that only a brace or a blank line keeps apart, since a
// diff pairs such lines by chance.
func joinHunks(u *unit, hunks []diff.Hunk) []diff.Hunk {
	joined := hunks[:0]
	for _, h := range hunks {
		if n := len(joined); n > 0 {
			last := &joined[n-1]
			between := u.lines[last.OldLine-1+last.OldCount : h.OldLine-1]
			if len(between) <= 2 && !slices.ContainsFunc(between, u.in.hasWords) {
				last.OldCount, last.NewCount = h.OldLine+h.OldCount-last.OldLine, h.NewLine+h.NewCount-last.NewLine
				continue
			}
		}
		joined = append(joined, h)
	}
	return joined
}

func (o *outline) hasWords(i int32) bool {
	word, _ := scan.NextWord(o.textOf(i))
	return word != ""
}

// A hunkSide is one side of a hunk.
type hunkSide struct {
	side  *side
	lines []int32
	open  []spot     // the unmatched findings, by kind and place
	words [][]uint64 // of each line, sorted
}

// A spot is a finding and the index of its line in a hunkSide.
type spot struct {
	*finding
	at int
}

// load reports whether the given lines of a unit hold an unmatched finding.
func (s *hunkSide) load(in *side, u *unit, from, count int) bool {
	s.side, s.lines, s.open = in, s.lines[:0], s.open[:0]
	for _, i := range u.lines[from-1:][:count] {
		// An edit may have made a statement into a variable's declaration, or back.
		owner := in.unitOf(i)
		if in.lines[i].twin != none || owner != u && (owner.partner != nil || owner.Form != code.ValueForm) {
			continue
		}
		for fs := in.on(int(i) + 1); len(fs) > 0; fs = fs[1:] {
			if !fs[0].matched {
				s.open = append(s.open, spot{&fs[0], len(s.lines)})
			}
		}
		s.lines = append(s.lines, i)
	}
	return len(s.open) > 0
}

func (s *hunkSide) prepare() {
	slices.SortFunc(s.open, func(a, b spot) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.at, b.at), cmp.Compare(a.index, b.index))
	})
	s.words = s.words[:0]
	for _, i := range s.lines {
		words := make([]uint64, 0, 8)
		word, rest := scan.NextWord(s.side.textOf(i))
		for ; word != "" && len(words) < maxWords; word, rest = scan.NextWord(rest) {
			words = append(words, hashWord(word))
		}
		if len(words) == 0 {
			words = append(words, s.side.lines[i].hash)
		}
		slices.Sort(words)
		s.words = append(s.words, words)
	}
}

// hashWord is odd for a word that tells lines apart, and even for a common one.
func hashWord(word string) uint64 {
	if code.IsCommon(word) {
		return scan.HashSqueezed(word) &^ 1
	}
	return scan.HashSqueezed(word) | 1
}

// An overlap compares two lines by their words. It is measured against the
// shorter, so that a line is wholly like each piece a formatter splits it into.
type overlap struct {
	shared, shorter, longer int
	distinctive             int // of the shared words; see hashWord
}

func overlapOf(a, b []uint64) overlap {
	l := overlap{shorter: min(len(a), len(b)), longer: max(len(a), len(b))}
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			l.shared, l.distinctive = l.shared+1, l.distinctive+int(a[0]&1)
			a, b = a[1:], b[1:]
		}
	}
	return l
}

func (l overlap) enough() bool { return 2*l.shared >= l.shorter }

// beats reports whether l is closer both in count and in proportion.
func (l overlap) beats(m overlap) bool {
	return l.shared > m.shared && l.shared*m.shorter > m.shared*l.shorter
}

// score orders candidates: by proportion, and then by how little else differs.
func (l overlap) score() int { return 1000*(100*l.shared/l.shorter) + 100*l.shared/l.longer }

func matchHunk(old, now *hunkSide) {
	old.prepare()
	now.prepare()
	rest := now.open
	for _, x := range old.open {
		for len(rest) > 0 && (rest[0].kind < x.kind || rest[0].kind == x.kind && rest[0].matched) {
			rest = rest[1:]
		}
		best, top := none, 0
		for n, y := range rest[:min(len(rest), maxCandidates)] {
			if y.kind != x.kind || y.matched {
				continue
			}
			l := overlapOf(old.words[x.at], now.words[y.at])
			if l.score() > top && isEdit(old, now, x.at, y.at, l) {
				best, top = n, l.score()
			}
			if best == n && l.shared == l.shorter && l.longer-l.shorter <= 1 {
				break
			}
		}
		if best != none {
			match(x.finding, rest[best].finding)
			// Edits keep their order, so what lies well behind a match is new.
			rest = rest[max(best-maxCandidates/2, 0):]
		}
	}
}

// isEdit reports whether a line of old became a line of now. Common words, or
// a single word, count only if they are most of what the lines have.
func isEdit(old, now *hunkSide, i, j int, l overlap) bool {
	was, is := old.words[i], now.words[j]
	switch {
	case !l.enough() || now.outdone(j, was, l) || old.outdone(i, is, l):
		return false
	case l.distinctive > 0 && (l.shared >= 2 || l.longer <= 3) || 2*l.shared > l.longer:
		return true
	case len(is) < len(was):
		return l.shared == l.shorter && now.isPiece(j, was)
	}
	return l.shared == l.shorter && old.isPiece(i, is)
}

// isPiece reports whether a line is one of several that make up a longer one,
// with the given words, as when a formatter splits it.
func (s *hunkSide) isPiece(at int, words []uint64) bool {
	for _, next := range [...]int{at - 1, at + 1} {
		if next >= 0 && next < len(s.lines) {
			if l := overlapOf(words, s.words[next]); l.shared == l.shorter {
				return true
			}
		}
	}
	return false
}

// outdone reports whether a line near the one at the given index is more like
// the words. Then the finding was fixed there, and this is another.
func (s *hunkSide) outdone(at int, words []uint64, l overlap) bool {
	if l.shared == l.shorter {
		return false
	}
	for rival := max(at-rivalReach, 0); rival < min(at+rivalReach+1, len(s.lines)); rival++ {
		if overlapOf(words, s.words[rival]).beats(l) {
			return true
		}
	}
	return false
}
