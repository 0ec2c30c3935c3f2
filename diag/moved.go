package diag

import (
	"slices"

	"github.com/stairwell/stairwell/diag/internal/code"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// maxNeighbours is how many distinctive lines on each side of a line are its neighbours.
const maxNeighbours = 3

// An orphan is a unit that has no namesake on the other side of its file.
type orphan struct {
	*unit
	side        *side
	distinctive []uint64 // the hashes of its distinctive lines, sorted
	slot        slot
}

// A slot is a place in a file: so many orphans after a unit that both sides have.
type slot struct {
	file  *filePair
	after uint64
	n     int
}

func orphans(f *filePair, s *side) []*orphan {
	var found []*orphan
	at := slot{file: f}
	for n := range s.units {
		u := &s.units[n]
		if u.partner != nil {
			at = slot{file: f, after: u.id}
			continue
		}
		x := &orphan{unit: u, side: s, slot: at}
		for _, i := range u.lines {
			if u.owns(i) && code.IsDistinctive(s.textOf(i)) {
				x.distinctive = append(x.distinctive, s.lines[i].hash)
			}
		}
		slices.Sort(x.distinctive)
		found = append(found, x)
		at.n++
	}
	return found
}

// matchMovedUnits finds the declarations that were renamed or went to another
// file, and matches the findings in them.
func matchMovedUnits(files []*filePair) {
	var gone []*orphan
	bySlot, byHash := map[slot]*orphan{}, map[uint64][]*orphan{}
	for _, f := range files {
		gone = append(gone, orphans(f, &f.old)...)
		for _, y := range orphans(f, &f.now) {
			bySlot[y.slot] = y
			for _, h := range y.distinctive {
				if list := byHash[h]; len(list) < maxCandidates && !slices.Contains(list, y) {
					byHash[h] = append(list, y)
				}
			}
		}
	}
	// Namesakes go first, or a copy under another name could take their place.
	for _, renamed := range [...]bool{false, true} {
		for _, x := range gone {
			if x.partner != nil {
				continue
			}
			if y := x.successor(bySlot[x.slot], byHash, renamed); y != nil {
				compare(x.side, y.side, x.unit, y.unit)
			}
		}
	}
}

// successor returns the orphan that x most clearly became, if any.
func (x *orphan) successor(inSlot *orphan, byHash map[uint64][]*orphan, renamed bool) (best *orphan) {
	top := 0
	var tried []*orphan
	try := func(y *orphan) {
		if y == nil || y.partner != nil || renamed == (x.Key() == y.Key()) || slices.Contains(tried, y) {
			return
		}
		tried = append(tried, y)
		if l := overlapOf(x.distinctive, y.distinctive); x.became(y, l) && (best == nil || l.shared > top) {
			best, top = y, l.shared
		}
	}
	try(inSlot)
	for _, h := range x.distinctive {
		if len(tried) >= 2*maxCandidates {
			break
		}
		for _, y := range byHash[h] {
			try(y)
		}
	}
	return best
}

// became never goes by one line among others, since that line may be the very
// one in question.
func (x *orphan) became(y *orphan, l overlap) bool {
	if x.Key() == y.Key() {
		samePlace := x.id == y.id || x.slot == y.slot
		return l.shared >= 2 && l.enough() || l.shared == l.longer && samePlace
	}
	if x.Form != y.Form {
		return false
	}
	onlyHeaderDiffers := l.shorter == l.longer && l.shared == l.longer-1
	return l.shared >= 2 && 2*l.shared >= l.longer || onlyHeaderDiffers && x.slot == y.slot
}

// matchMovedLines matches findings on lines that moved without their
// declaration, as when a function is extracted.
func matchMovedLines(files []*filePair) {
	old, now := candidates(files, candidate.onChangedLine)
	old = mayHaveMoved(old, now)
	now = mayHaveMoved(now, old)
	// The narrower keys come first, so that among thousands of equal findings
	// the right one is among the few that are weighed.
	for _, with := range [...]struct{ above, below bool }{{true, true}, {true, false}, {false, true}, {}} {
		matchByKey(old, now, func(c candidate) uint64 { return c.lineKey(with.above, with.below) }, support)
	}
}

// mayHaveMoved keeps the candidates that the other side has the like of, and finds their neighbours.
func mayHaveMoved(all, others []candidate) []candidate {
	keys := map[uint64]bool{}
	for _, c := range others {
		keys[c.lineKey(false, false)] = true
	}
	all = slices.DeleteFunc(all, func(c candidate) bool { return !keys[c.lineKey(false, false)] })
	for i, c := range all {
		all[i].above, all[i].below = c.nearest(-1), c.nearest(+1)
	}
	return all
}

// lineKey hashes the finding's kind and its line's text, and if asked its nearest neighbour on a side.
func (c candidate) lineKey(above, below bool) uint64 {
	key := scan.Mix(c.kind, c.side.lines[c.line-1].hash)
	if above && c.above != nil {
		key = scan.Mix(key, c.side.lines[c.above[0]].hash)
	}
	if below && c.below != nil {
		key = scan.Mix(key+1, c.side.lines[c.below[0]].hash)
	}
	return key
}

// nearest returns the first distinctive lines of the finding's unit in one direction.
func (c candidate) nearest(step int) (found []int32) {
	u := c.side.unitOf(int32(c.line - 1))
	at, _ := slices.BinarySearch(u.lines, int32(c.line-1))
	for n := 1; n <= 4*maxNeighbours && len(found) < maxNeighbours; n++ {
		if i := at + n*step; i >= 0 && i < len(u.lines) && code.IsDistinctive(c.side.textOf(u.lines[i])) {
			found = append(found, u.lines[i])
		}
	}
	return found
}

// neighbours returns the sorted hashes of the neighbours that the change removed
// or added in one block with the finding's line, and the indexes of those that stayed.
func (c candidate) neighbours() (free []uint64, stayed []int32) {
	for _, list := range [...][]int32{c.above, c.below} {
		inBlock := true
		for _, i := range list {
			switch {
			case c.side.lines[i].twin != none:
				stayed, inBlock = append(stayed, i), false
			case inBlock:
				free = append(free, c.side.lines[i].hash)
			}
		}
	}
	slices.Sort(free)
	return free, stayed
}

// support scores the evidence that x's line became y's: neighbours that moved
// with it, or, for a short hop within one declaration, most of those that stayed.
func support(x, y candidate) int {
	freeX, stayedX := x.neighbours()
	freeY, stayedY := y.neighbours()
	score := 0
	if l := overlapOf(freeX, freeY); l.enough() {
		score = 2 * l.shared
	}
	if x.side.unitOf(int32(x.line-1)).partner == y.side.unitOf(int32(y.line-1)) {
		kept := 0
		for _, i := range stayedX {
			if slices.Contains(stayedY, x.side.lines[i].twin) {
				kept++
			}
		}
		if 2*kept > min(len(stayedX), len(stayedY)) {
			score += kept
		}
	}
	return score
}
