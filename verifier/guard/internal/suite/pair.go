package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
)

// maxCandidates bounds each search for the likeliest partner.
const maxCandidates = 256

func candidates[T any](all []T) []T { return all[:min(len(all), maxCandidates)] }

func unpaired(functions []*function) []*function {
	return slices.DeleteFunc(slices.Clone(functions), func(fn *function) bool { return fn.partner != nil })
}

// pairBy calls pair for each two items that have the same key, unless that is empty.
func pairBy[T any, K comparable](before, after []T, key func(T) K, pair func(old, now T)) {
	waiting := make(map[K][]T, len(after))
	for _, now := range after {
		k := key(now)
		waiting[k] = append(waiting[k], now)
	}
	var empty K
	delete(waiting, empty)
	for _, old := range before {
		if k := key(old); len(waiting[k]) > 0 {
			pair(old, waiting[k][0])
			waiting[k] = waiting[k][1:]
		}
	}
}

// pairFunctions finds each function's partner on the other side, if it has one.
func pairFunctions(before, after *side) {
	type housed struct {
		newPath string
		identity
	}
	pair := func(old, now *function) { old.partner, now.partner = now, old }
	pairBy(before.all, after.all, func(fn *function) housed { return housed{fn.file.newPath, fn.identity()} }, pair)
	pairBy(unpaired(before.all), unpaired(after.all), (*function).identity, pair)
	pairBy(unpaired(before.all), unpaired(after.all),
		func(fn *function) housed { return housed{fn.file.newPath, fn.normalIdentity()} }, pair)
	before.changed, after.changed = unpaired(before.all), unpaired(after.all)
	for _, key := range []func(*function) string{
		func(fn *function) string { return fn.file.newPath + "\x00" + fn.Group + "\x00" + fn.Name },
		func(fn *function) string { return fn.file.newPath + "\x00" + fn.Name },
		func(fn *function) string { return fn.Name },
	} {
		pairBy(unpaired(before.changed), unpaired(after.changed), func(fn *function) string {
			if fn.Kind == language.Doctest {
				return ""
			}
			return key(fn)
		}, pair)
	}
	pairAlike(unpaired(before.changed), unpaired(after.changed))
}

// pairAlike pairs renamed functions, the most alike first.
func pairAlike(before, after []*function) {
	type candidate struct {
		old, now *function
		likeness float64
	}
	var pairs []candidate
	for n, old := range before {
		from := max(min(n-maxCandidates/2, len(after)-maxCandidates), 0)
		for _, now := range candidates(after[from:]) {
			if likeness := Likeness(old.words(), now.words()); likeness >= likenessNeeded(old, now) {
				pairs = append(pairs, candidate{old, now, likeness})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, c := range pairs {
		if c.old.partner == nil && c.now.partner == nil {
			c.old.partner, c.now.partner = c.now, c.old
		}
	}
}

// likenessNeeded says how alike two functions must be to be taken for one that was renamed.
func likenessNeeded(old, now *function) float64 {
	const never, nearlySame, mostly, somewhat = 2, 0.9, 0.6, 0.35
	switch {
	case old.Kind == language.TopLevel, now.Kind == language.TopLevel, old.Module != "", now.Module != "":
		return never
	case old.Kind == language.Doctest && now.Kind == language.Doctest,
		old.Kind == language.Test && now.Kind == language.Helper:
		return nearlySame
	case old.Kind != now.Kind:
		return never
	case old.isNamedLike(now), old.Group == now.Group && old.isAloneInSuite() && now.isAloneInSuite():
		return somewhat
	}
	return mostly
}

// isNamedLike reports whether another test's name starts with most of this one's.
func (fn *function) isNamedLike(other *function) bool {
	const shortest = 8
	return fn.file.newPath == other.file.newPath && len(fn.Name) >= shortest &&
		strings.HasPrefix(other.Name, fn.Name[:max(len(fn.Name)*3/4, shortest)])
}

// isAloneInSuite reports whether a test is the only one of its class or suite.
func (fn *function) isAloneInSuite() bool {
	return fn.Group != "" && !slices.ContainsFunc(fn.file.functions, func(other *function) bool {
		return other != fn && other.isTest() && other.Group == fn.Group
	})
}

// Likeness compares two sorted sets: 1 if they are equal, 0 if disjoint.
func Likeness(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch order := strings.Compare(a[i], b[j]); {
		case order < 0:
			i++
		case order > 0:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}

// Holds reports whether a sorted list has a value.
func Holds(sorted []string, value string) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}

// Subset reports whether every value of a is in b, which is sorted.
func Subset(a, b []string) bool {
	return !slices.ContainsFunc(a, func(value string) bool { return !Holds(b, value) })
}
