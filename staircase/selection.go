package staircase

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/paths"
	"github.com/stairwell/stairwell/verifier/scope"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A planner decides which checks a change selects, and on what. It is asked one
// rung at a time, so a climb that stops early never loads a package graph.
type planner struct {
	tools   tool.Set
	options Options
	change  diff.Change // without the ignored paths
	touched []string
	aliases func() ([]trees.Alias, error)
	index   *scope.Index
	rungs   []Rung

	outside []string // the changed paths that are not the project's

	onlyIgnored bool     // something changed, and all of it is ignored
	unfiltered  *planner // for the checks that see ignored files, if any changed
}

// A selection is one check and what it is to cover.
type selection struct {
	check Check
	needs verifier.Needs
	runs  bool
	why   string
	scope verifier.Scope
	err   error

	// omitDistant is the [verifier.Scope.Omit] for the tests nearest the change, if they are few.
	omitDistant string
}

func (sel selection) usesPackages() bool { return sel.needs.Packages || sel.needs.Dependents }

// usesScope reports whether the verifier reads any list of its scope.
func (sel selection) usesScope() bool { return sel.needs.Files || sel.usesPackages() }

// coversAll reports whether the scope holds every package.
func (sel selection) coversAll() bool { return sel.scope.All || sel.scope.Widened != "" }

func (s *Staircase) newPlanner(c diff.Change, o Options) *planner {
	tools := s.tools()
	plannerOf := func(c diff.Change) *planner {
		return &planner{
			tools: tools, rungs: s.Rungs, options: o, change: c, touched: c.Paths(), outside: s.outside(c),
			aliases: sync.OnceValues(func() ([]trees.Alias, error) { return trees.Aliases(c) }),
			index:   scope.NewIndex(c, scope.Options{Declared: s.Packages, Languages: s.Languages}),
		}
	}
	all := plannerOf(c)
	ignored := slices.DeleteFunc(c.Paths(), func(file string) bool { return !glob.Match(s.Ignore, file) })
	if len(ignored) == 0 {
		return all
	}
	// Code that is ignored is meant to be. A document that a package is built with is part of it.
	included := all.index.Included(slices.DeleteFunc(ignored, s.languages().IsSource))
	c.Files = withoutIgnored(c.Files, func(file string) bool { return glob.Match(s.Ignore, file) && !included[file] })
	p := plannerOf(c)
	p.unfiltered, p.onlyIgnored = all, len(c.Files) == 0
	return p
}

// withoutIgnored drops ignored changes. A move across the edge of what is
// ignored still counts for its other end.
func withoutIgnored(files []diff.File, ignores func(file string) bool) []diff.File {
	var kept []diff.File
	for _, f := range files {
		ignored := ignores(f.Path)
		switch crosses := f.Status == diff.Renamed && ignored != ignores(f.OldPath); {
		case crosses && ignored:
			kept = append(kept, diff.File{Path: f.OldPath, OldPath: f.OldPath, Status: diff.Deleted, Kind: f.Kind})
		case crosses:
			kept = append(kept, diff.File{Path: f.Path, Status: diff.Added, Kind: f.Kind, Absent: f.Absent})
		case !ignored:
			kept = append(kept, f)
		}
	}
	slices.SortFunc(kept, func(a, b diff.File) int { return strings.Compare(a.Path, b.Path) })
	return kept
}

func (p *planner) rung(r Rung) []selection {
	var selections []selection
	for _, check := range r.Checks() {
		o := p.options
		all := o.All || o.Repair.Check == check.ID || slices.Contains(o.task.Whole, check.ID)
		sel := p.check(check, all || len(p.outside) > 0) // the project may be built from anything there
		if sel.runs && !all && len(p.outside) > 0 {
			sel.why = "everything, because " + p.outside[0] + " is outside the project"
		}
		selections = append(selections, sel)
	}
	return selections
}

func budget(r Rung, selections []selection) time.Duration {
	return r.Budget(slices.ContainsFunc(selections, func(s selection) bool {
		return s.runs && (s.scope.All || s.scope.Widened != "" && len(s.scope.Packages) > 0)
	}))
}

func (p *planner) check(check Check, all bool) selection {
	if check.SeesIgnored && p.unfiltered != nil {
		return p.unfiltered.check(check, all)
	}
	sel := selection{check: check, scope: verifier.Scope{All: all}}
	sel.needs = verifier.NeedsOf(check.Verifier, p.tools)
	_, scoped := check.Verifier.(verifier.Scoper)
	sel.needs.Graph = cmp.Or(check.Graph, sel.needs.Graph)

	r := p.reach(sel)
	if r.whole != "" {
		if sel = p.check(check, true); sel.runs {
			sel.why = "everything, because " + r.whole
		}
		return sel
	}
	if sel.why, sel.runs, sel.err = p.selects(sel, scoped && sel.usesPackages()); !sel.runs {
		if r.selects(sel) == "" {
			return sel
		}
		sel.why, sel.runs = r.selects(sel), true
	}
	if sel.needs.Files && sel.err == nil {
		sel.scope.Files, sel.err = p.files(check, all, r.files)
	}
	if sel.usesPackages() && sel.err == nil {
		sel.err = p.packages(&sel, r)
	}
	if sel.err != nil {
		sel.err = fmt.Errorf("cannot work out what %s should cover: %w", check.ID, sel.err)
	} else if scoped && sel.usesScope() {
		sel.runs, sel.why = sel.describe()
	}
	if sel.runs && sel.err == nil {
		p.skipTests(&sel, r)
	}
	return sel
}

// touching returns a changed path that the patterns cover under any of its names,
// or "". What changed inside a submodule is not known, so it stands for any path below it.
func (p *planner) touching(patterns []string) string {
	for _, path := range p.touched {
		if glob.Match(patterns, path) {
			return path
		}
	}
	for _, f := range p.change.Files {
		for _, path := range []string{f.Path, f.OldPath} {
			if f.Kind == diff.Submodule && path != "" && glob.MayMatchBelow(patterns, path) {
				return path
			}
		}
	}
	aliases, err := p.aliases()
	if err != nil {
		return p.touched[0] // which may be behind a link
	}
	for _, alias := range aliases {
		if glob.Match(patterns, alias.Path) {
			return alias.Of
		}
	}
	return ""
}

// selects applies a check's patterns.
func (p *planner) selects(sel selection, usesPackages bool) (why string, runs bool, err error) {
	patterns, all := sel.check.Files, sel.scope.All
	switch {
	case len(patterns) == 0 && all:
		return "the scope is everything", true, nil
	case len(patterns) == 0:
		return "it always runs", true, nil
	}
	matches := func(path string) bool { return glob.Match(patterns, path) }
	if path := p.touching(patterns); path != "" {
		return path + " changed", true, nil
	}
	if all {
		paths, err := p.allPaths()
		if err != nil || slices.ContainsFunc(paths, matches) {
			return "the scope is everything", true, err
		}
		return "no file matches " + text.List(patterns, 3), false, nil
	}
	if usesPackages || sel.needs.Graph != "" {
		if manifest := p.index.Selects(sel.needs.Graph); manifest != "" {
			return manifest + " changed", true, nil
		}
	}
	why = "no changed file matches " + text.List(patterns, 3)
	for _, pattern := range patterns {
		for _, meant := range []string{"**/" + pattern, pattern + "/**"} {
			if slices.ContainsFunc(p.touched, func(path string) bool { return glob.Match([]string{meant}, path) }) && !p.anyPath(matches) {
				return why + ", nor does any other; did you mean " + meant + "?", false, nil
			}
		}
	}
	return why, false, nil
}

func (p *planner) anyPath(matches func(string) bool) bool {
	paths, err := p.allPaths()
	return err != nil || slices.ContainsFunc(paths, matches)
}

// neverRuns says why a skipped check would be skipped for any change.
func (p *planner) neverRuns(sel selection) string {
	dir := path.Clean(sel.check.Dir)
	switch {
	case sel.runs:
	case sel.coversAll() && sel.usesPackages() && len(sel.scope.Packages) == 0:
		return "no package was found; declare some under packages"
	case dir != "." && !p.anyPath(func(file string) bool { return paths.Within(dir, file) }):
		return "its directory " + sel.check.Dir + " holds no file"
	}
	return ""
}

func (p *planner) allPaths() ([]string, error) {
	if p.change.After == nil {
		return nil, nil
	}
	return p.change.After.Paths()
}

// takes reports whether a file belongs in a check's scope.
func (c Check) takes(file string) bool {
	if len(c.Files) > 0 {
		return glob.Match(c.Files, file)
	}
	return paths.Within(path.Clean(c.Dir), file)
}

// filter keeps the files that the check takes. It works in place.
func (c Check) filter(files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool { return !c.takes(file) })
}

func (p *planner) files(check Check, all bool, reached []string) ([]string, error) {
	files := slices.Clone(reached)
	if all {
		paths, err := p.allPaths()
		if err != nil {
			return nil, err
		}
		files = slices.Clone(paths)
	}
	stoodIn := map[string]bool{} // files of one directory have the same stand-ins
	for _, f := range p.change.Files {
		if all || f.Kind != diff.Regular || f.Absent {
			continue
		}
		if f.Status != diff.Deleted {
			files = append(files, f.Path)
		}
		gone := f.Status == diff.Deleted || f.Status == diff.Renamed
		if gone && check.takes(f.OldPath) && !stoodIn[path.Dir(f.OldPath)] {
			stoodIn[path.Dir(f.OldPath)] = true
			standIns, err := p.index.StandIns(f.OldPath)
			if err != nil {
				return nil, err
			}
			files = append(files, standIns...)
		}
	}
	files = check.filter(files)
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (p *planner) packages(sel *selection, r reach) error {
	var found scope.Selection
	index := p.index.For(sel.needs.Command)
	if sel.scope.All {
		found = index.All(sel.needs.Graph)
	} else {
		found = p.addPackages(*sel, r, index, index.Affected(sel.needs.Graph, sel.needs.Dependents))
		sel.scope.Widened = found.Widened
	}
	sel.scope.Packages, sel.scope.Dependents = found.Changed, found.Dependents
	// A directory that holds no package, such as tools/, is only a place to run in.
	inside := func(pkg verifier.Package) bool { return paths.Within(path.Clean(sel.check.Dir), pkg.Dir) }
	if path.Clean(sel.check.Dir) != "." && slices.ContainsFunc(index.All(sel.needs.Graph).Changed, inside) {
		outside := func(pkg verifier.Package) bool { return !inside(pkg) }
		sel.scope.Packages = slices.DeleteFunc(slices.Clone(found.Changed), outside)
		sel.scope.Dependents = slices.DeleteFunc(slices.Clone(found.Dependents), outside)
	}
	return found.Err
}

// describe says what a check's lists hold, and whether that is anything.
func (sel selection) describe() (runs bool, why string) {
	var have, lack []string
	for _, list := range []struct {
		needed bool
		count  int
		noun   string
	}{
		{sel.needs.Files, len(sel.scope.Files), "file"},
		{sel.needs.Packages, len(sel.scope.Packages), "package"},
		{sel.needs.Dependents, len(sel.scope.Dependents), "dependent"},
	} {
		if list.needed && list.count > 0 {
			have = append(have, text.Count(list.count, list.noun))
		} else if list.needed {
			lack = append(lack, list.noun+"s")
		}
	}
	switch {
	case have == nil:
		return false, "no " + strings.Join(lack, " or ") + " in scope"
	case sel.scope.All:
		return true, "everything: " + have[0]
	case sel.scope.Widened != "":
		return true, "every package, because " + sel.scope.Widened
	}
	return true, strings.Join(have, ", ")
}
