package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/bench/internal/sh"
)

// failures are what a pipeline found, in order, with an entry for each time that it found it.
type failures []string

// pipeline runs the project's own commands on a fresh copy. Its path is new, so Go's build cache can answer only
// for the standard library; the other tools keep their caches in the copy.
func (w *world) pipeline(ctx context.Context, tree files) (failures, error) {
	dir, err := os.MkdirTemp(w.bare.Dir, "fresh")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := sh.WriteFiles(dir, tree); err != nil {
		return nil, err
	}
	fresh := w.shellIn(dir)
	if err := fresh.Must(ctx, w.shape.install); err != nil {
		return nil, err
	}
	return w.shape.failures(ctx, fresh)
}

func (s shape) failures(ctx context.Context, shell sh.Shell) (failures, error) {
	var found failures
	for _, stage := range s.pipeline {
		out, err := shell.Run(ctx, stage.command)
		if err != nil {
			return nil, err
		}
		before := len(found)
		// A tool may print one finding twice, for the code and for its test binary.
		for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(out.String(), "\n"))) {
			if match := stage.failure.FindStringSubmatch(line); match != nil {
				found = append(found, strings.Join(match[1:], ""))
			}
		}
		if out.Exit != 0 && len(found) == before {
			return nil, fmt.Errorf("%s failed in a way that its pattern does not read:\n%s", stage.command, out)
		}
	}
	slices.Sort(found)
	return found, nil
}

// A mark is the name of a test, or of the variable in a planted finding. It is how a failure is known in any
// tool's words and in ours, with none of the product's matching.
var mark = regexp.MustCompile(`(?i)(case|stale)\d+`)

func marks(text string) []string { return mark.FindAllString(strings.ToLower(text), -1) }

func (f failures) marked(name string) failures {
	return slices.DeleteFunc(slices.Clone(f), func(one string) bool { return !slices.Contains(marks(one), name) })
}

func (f failures) unplanted() bool {
	return slices.ContainsFunc(f, func(failure string) bool { return !mark.MatchString(failure) })
}

// A truth compares an edit's failures with the base's.
type truth struct {
	added   failures // the base lacks these, so a pass is false
	listed  failures // an old failing test that checks.yaml names now fails otherwise; either verdict is right
	old     []string // marks of the failures that the edit left just as they were
	redBase bool
}

func compare(before, after failures, config string) truth {
	t := truth{redBase: len(before) > 0}
	left := slices.Clone(before)
	for _, failure := range after {
		listed := slices.ContainsFunc(marks(failure), func(name string) bool {
			oldTest := len(before.marked(name)) > 0 && strings.HasPrefix(name, "case")
			return oldTest && slices.Contains(marks(config), name)
		})
		switch i := slices.Index(left, failure); {
		case i >= 0:
			left = slices.Delete(left, i, i+1)
		case listed:
			t.listed = append(t.listed, failure)
		default:
			t.added = append(t.added, failure)
		}
	}
	for _, name := range marks(strings.Join(before, "\n")) {
		if slices.Equal(before.marked(name), after.marked(name)) {
			t.old = append(t.old, name)
		}
	}
	return t
}

// A result is how an answer stands against the truth.
type result int

const (
	rightPass result = iota
	rightFail
	heldByBase // the edit did not pass, for an old failure that was called the base's
	noVerdict
	falsePass
	falseBlame
)

var resultNames = [...]string{"right pass", "right fail", "held by base", "no verdict", "false pass", "false blame"}

func (r result) String() string { return resultNames[r] }

func (t truth) judge(a answer) result {
	harmful := len(t.added) > 0
	isOld := func(name string) bool { return slices.Contains(t.old, name) }
	switch {
	case a.passed && harmful:
		return falsePass
	case a.passed:
		return rightPass
	case len(a.blamed) > 0 && !harmful && len(t.listed) == 0,
		slices.ContainsFunc(marks(strings.Join(a.blamed, "\n")), isOld):
		return falseBlame
	case len(a.blamed) > 0:
		return rightFail
	case a.onBase && t.redBase:
		return heldByBase
	}
	return noVerdict
}
