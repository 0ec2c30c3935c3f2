package staircase

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/suggest"
	"github.com/stairwell/stairwell/verifier"
)

// lastDefaultRung is the highest rung that runs unasked. Those above are CI's.
const lastDefaultRung = 3

// ErrInvalid is wrapped by the error for a staircase that makes no sense, or
// for options that select something it does not have.
var ErrInvalid = errors.New("invalid selection")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// RungIDs returns the id of every rung, lowest first.
func (s *Staircase) RungIDs() []int {
	ids := make([]int, len(s.Rungs))
	for i, rung := range s.Rungs {
		ids[i] = rung.ID()
	}
	slices.Sort(ids)
	return ids
}

// RungOf returns the id of the rung that a check is on, or 0.
func (s *Staircase) RungOf(check string) int {
	for _, rung := range s.Rungs {
		if slices.ContainsFunc(rung.Checks(), func(c Check) bool { return c.ID == check }) {
			return rung.ID()
		}
	}
	return 0
}

// ParseRepair reads "CHECK" or "CHECK:TEST", where either name may itself hold
// a colon.
func (s *Staircase) ParseRepair(spec string) Repair {
	for end := len(spec); end > 0; end = strings.LastIndexByte(spec[:end], ':') {
		if s.RungOf(spec[:end]) != 0 {
			return Repair{Check: spec[:end], Test: strings.TrimPrefix(spec[end:], ":")}
		}
	}
	check, test, _ := strings.Cut(spec, ":")
	return Repair{Check: check, Test: test}
}

// checks lists those of every rung.
func (s *Staircase) checks() (all []Check) {
	for _, rung := range s.Rungs {
		all = append(all, rung.Checks()...)
	}
	return all
}

func (s *Staircase) rung(id int) Rung {
	return s.Rungs[slices.IndexFunc(s.Rungs, func(r Rung) bool { return r.ID() == id })]
}

// Validate reports what is wrong with the staircase, or with climbing it under
// these options. Plan and Climb call it.
func (s *Staircase) Validate(o Options) error {
	ids := s.RungIDs()
	switch {
	case len(ids) == 0:
		return invalid("the staircase has no rungs")
	case ids[0] < 1 || len(slices.Compact(slices.Clone(ids))) != len(ids):
		return invalid("rung ids must be distinct and at least 1, but they are %v", ids)
	case len(o.Rungs) == 0 && ids[0] > lastDefaultRung:
		return invalid("only rungs up to %d run by default, and the rungs are %v; select some", lastDefaultRung, ids)
	case !slices.Contains([]Verdict{"", Passed, Failed, Review}, o.Review):
		return invalid("a request for review cannot count as %q", o.Review)
	}
	var checks []string
	patterns := slices.Concat(s.Ignore, s.Uncovered, s.Copy)
	for _, rung := range s.Rungs {
		for _, check := range rung.Checks() {
			if check.ID == "" || check.ID == verifier.GuardCheck || slices.Contains(checks, check.ID) {
				return invalid("rung %d: the check id %q is empty, reserved or used twice", rung.ID(), check.ID)
			} else if check.Verifier == nil {
				return invalid("check %s has no verifier", check.ID)
			}
			checks = append(checks, check.ID)
			patterns = slices.Concat(patterns, check.Files, check.Inputs)
		}
	}
	wanted := slices.Clone(o.Rungs)
	for _, t := range s.Triggers {
		wanted, patterns = append(wanted, t.Rung), append(patterns, t.Paths...)
	}
	for _, id := range wanted {
		if !slices.Contains(ids, id) {
			return invalid("rung %d is not defined; the rungs are %v", id, ids)
		}
	}
	for _, pattern := range patterns {
		if err := glob.Validate(pattern); err != nil {
			return invalidError{err}
		}
	}
	if o.Repair != (Repair{}) && !slices.Contains(checks, o.Repair.Check) {
		nearest, _ := suggest.Nearest(o.Repair.Check, checks)
		return invalid("there is no check %q to repair; did you mean %q?", o.Repair.Check, nearest)
	}
	return nil
}

// order returns the rungs to climb, and for each triggered one the path that
// triggered it.
func (s *Staircase) order(p *planner) (ids []int, triggeredBy map[int]string) {
	o := p.options
	ids = slices.Clone(o.Rungs)
	if len(ids) == 0 {
		ids = slices.DeleteFunc(s.RungIDs(), func(id int) bool { return id > lastDefaultRung })
	}
	if o.Repair.Check != "" {
		ids = append(ids, s.RungOf(o.Repair.Check))
	}
	triggeredBy = map[int]string{}
	for _, t := range s.Triggers {
		if path := p.touching(t.Paths); path != "" && !o.task.Opening {
			ids, triggeredBy[t.Rung] = append(ids, t.Rung), path
		}
	}
	group := func(id int) int {
		switch {
		case id == 1:
			return 0
		case triggeredBy[id] != "":
			return 1
		}
		return 2
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	slices.SortStableFunc(ids, func(a, b int) int { return group(a) - group(b) })
	return ids, triggeredBy
}
