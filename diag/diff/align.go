package diff

import (
	"slices"
	"sort"
)

const (
	// maxDepth bounds the passes over the input that a search for unique lines
	// makes, since each level may peel off as little as one line.
	maxDepth = 16

	// maxEdits is how far the search for a shortest script looks ahead before
	// it settles for its best path so far.
	maxEdits = 256
)

// A pair is the indexes of two equal lines.
type pair struct{ a, b int }

// An aligner collects pairs of equal lines, rising on both sides. Lines are
// small numbers, so that slices can stand in for maps.
type aligner struct {
	a, b  []int
	seen  []sighting // by line; all zero between uses
	reach []int      // the search's table, kept for its memory
	pairs []pair
}

type sighting struct{ inA, inB, atB int }

func align[T comparable](a, b []T) []pair {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	ids := make(map[T]int, len(a))
	number := func(lines []T) []int {
		out := make([]int, len(lines))
		for i, line := range lines {
			id, ok := ids[line]
			if !ok {
				id = len(ids)
				ids[line] = id
			}
			out[i] = id
		}
		return out
	}
	al := aligner{a: number(a), b: number(b), pairs: make([]pair, 0, min(len(a), len(b))+1)}
	al.seen = make([]sighting, len(ids))
	al.region(pair{}, pair{len(a), len(b)}, 0)
	return al.pairs
}

// region aligns the lines from lo up to hi.
func (al *aligner) region(lo, hi pair, depth int) {
	head, tail := commonEnds(al.a[lo.a:hi.a], al.b[lo.b:hi.b])
	al.run(lo, head)
	lo, hi = pair{lo.a + head, lo.b + head}, pair{hi.a - tail, hi.b - tail}
	if lo.a < hi.a && lo.b < hi.b {
		al.middle(lo, hi, depth)
	}
	al.run(hi, tail)
}

func (al *aligner) run(from pair, n int) {
	for i := range n {
		al.pairs = append(al.pairs, pair{from.a + i, from.b + i})
	}
}

// middle aligns a region whose first lines differ, as do its last.
func (al *aligner) middle(lo, hi pair, depth int) {
	inA, inB, unique := al.shared(lo, hi)
	anchors := longestRising(unique)
	if len(anchors) == 0 || depth == maxDepth {
		al.shortest(inA, inB)
		return
	}
	start, from := len(al.pairs), lo
	for _, p := range anchors {
		al.region(from, p, depth+1)
		al.pairs = append(al.pairs, p)
		from = pair{p.a + 1, p.b + 1}
	}
	al.region(from, hi, depth+1)

	// One unique line that moved across many repeated ones is a bad anchor.
	if found := len(al.pairs) - start; depth == 0 && 2*found < min(len(inA), len(inB)) {
		al.shortest(inA, inB)
		if second := al.pairs[start+found:]; len(second) > 2*found {
			al.pairs = append(al.pairs[:start], second...)
		} else {
			al.pairs = al.pairs[:start+found]
		}
	}
}

// shared returns the indexes of the lines that are on both sides of a region,
// and the pairs of those that are on each side once.
func (al *aligner) shared(lo, hi pair) (inA, inB []int, unique []pair) {
	for _, line := range al.a[lo.a:hi.a] {
		al.seen[line].inA++
	}
	for j := lo.b; j < hi.b; j++ {
		if s := &al.seen[al.b[j]]; s.inA > 0 {
			s.inB, s.atB = s.inB+1, j
			inB = append(inB, j)
		}
	}
	for i := lo.a; i < hi.a; i++ {
		s := al.seen[al.a[i]]
		if s.inB > 0 {
			inA = append(inA, i)
		}
		if s.inA == 1 && s.inB == 1 {
			unique = append(unique, pair{i, s.atB})
		}
	}
	for _, line := range al.a[lo.a:hi.a] {
		al.seen[line] = sighting{}
	}
	return inA, inB, unique
}

// longestRising returns the most pairs that rise in b as they do in a.
func longestRising(pairs []pair) []pair {
	var tops []int // tops[n] ends the best run of n+1 pairs
	prev := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(tops), func(n int) bool { return pairs[tops[n]].b > p.b })
		if n > 0 {
			prev[i] = tops[n-1]
		}
		if n == len(tops) {
			tops = append(tops, i)
		}
		tops[n] = i
	}
	run := make([]pair, len(tops))
	for n := len(tops) - 1; n >= 0; n-- {
		run[n] = pairs[tops[n]]
		if n > 0 {
			tops[n-1] = prev[tops[n]]
		}
	}
	return run
}

// shortest aligns the lines at the given indexes by Myers's greedy search, a
// stretch of at most maxEdits edits at a time.
func (al *aligner) shortest(inA, inB []int) {
	for len(inA) > 0 && len(inB) > 0 {
		edits, n := al.search(inA, inB)
		x := al.reach[cell(edits, n)]
		y := x - (2*n - edits)
		al.retrace(inA, inB, edits, n)
		inA, inB = inA[min(x, len(inA)):], inB[min(y, len(inB)):]
	}
}

// cell is where the table records how far along a it is possible to get with
// the given number of edits, n of which are deletions.
func cell(edits, n int) int { return edits*(edits+1)/2 + n }

// search fills the table, and returns the cell that got furthest.
func (al *aligner) search(inA, inB []int) (edits, deletions int) {
	al.reach = al.reach[:0]
	for edits = 0; ; edits++ {
		furthest := -1
		for n := 0; n <= edits; n++ {
			x, _ := al.step(edits, n)
			y := x - (2*n - edits)
			for x < len(inA) && y < len(inB) && al.a[inA[x]] == al.b[inB[y]] {
				x, y = x+1, y+1
			}
			al.reach = append(al.reach, x)
			if x >= len(inA) && y >= len(inB) {
				return edits, n
			}
			if got := min(x, len(inA)) + min(y, len(inB)); got > furthest {
				furthest, deletions = got, n
			}
		}
		if edits == maxEdits {
			return edits, deletions
		}
	}
}

// step returns where a cell's last edit leads, and the deletions before it.
func (al *aligner) step(edits, n int) (x, before int) {
	switch {
	case edits == 0:
		return 0, 0
	case n == 0 || n < edits && al.reach[cell(edits-1, n-1)] < al.reach[cell(edits-1, n)]:
		return al.reach[cell(edits-1, n)], n
	}
	return al.reach[cell(edits-1, n-1)] + 1, n - 1
}

// retrace adds the equal lines on the path to a cell.
func (al *aligner) retrace(inA, inB []int, edits, n int) {
	start := len(al.pairs)
	for ; edits >= 0; edits-- {
		from, before := al.step(edits, n)
		for x := al.reach[cell(edits, n)] - 1; x >= from; x-- {
			al.pairs = append(al.pairs, pair{inA[x], inB[x-(2*n-edits)]})
		}
		n = before
	}
	slices.Reverse(al.pairs[start:])
}
