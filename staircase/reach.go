package staircase

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/paths"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A reach is what a command must cover besides the change itself, for its pass to
// mean that a run on everything would pass.
type reach struct {
	tools *scope.Tools
	whole string   // why it must cover everything
	ruled []string // the directories in which its tools have new rules
	files []string // those that import what changed, for a tool that uses types
	by    string   // a changed file that alters its rules
}

func (p *planner) reach(sel selection) (r reach) {
	command, ok := verifier.Describe(sel.check.Verifier)
	isScoped := len(sel.check.Files) > 0 || sel.usesScope()
	mayNarrow := isScoped || sel.check.AffectedTests || p.onlyIgnored
	if !ok || sel.scope.All || !mayNarrow {
		return r
	}
	if r.tools = p.index.Tools(command); !isScoped || len(p.touched) == 0 {
		return r
	}
	r.ruled, r.by = r.tools.Ruled()
	if !sel.needs.Files {
		return r
	}
	home := path.Clean(sel.check.Dir)
	if slices.ContainsFunc(r.ruled, func(dir string) bool { return paths.Within(dir, home) }) {
		r.whole = r.by + " bears on its rules"
		return r
	}
	if graph := r.tools.Typed(); graph != "" {
		var all bool
		if r.files, all = p.index.Importers(graph); all {
			r.whole = "the change bears on declarations that all files see"
		}
	}
	everything, _ := p.allPaths() // the error comes out when the check's files are listed
	for _, dir := range r.ruled {
		r.files = append(r.files, paths.Under(dir, everything)...)
	}
	r.files = sel.check.filter(r.files)
	return r
}

// selects says why a check runs although no changed file matches its patterns, or is "".
func (r reach) selects(sel selection) string {
	switch {
	case len(r.files) > 0:
		return "the change bears on its files"
	case len(r.ruled) > 0 && !sel.needs.Files:
		return r.by + " bears on its rules"
	}
	return ""
}

// addPackages counts as changed the packages whose rules changed. So too the
// dependents that no other check would cover: all of them for a tool that uses
// types, and otherwise those that no manifest shows.
func (p *planner) addPackages(sel selection, r reach, index *scope.Index, found scope.Selection) scope.Selection {
	if r.tools == nil || found.Widened != "" || found.Err != nil {
		return found
	}
	var more []verifier.Package
	if graph := sel.needs.Graph; !sel.needs.Dependents && !p.coversDependents(sel.check, r.tools) {
		if r.tools.Typed() != "" {
			wide := index.Affected(graph, true)
			if more = wide.Dependents; wide.Widened != "" {
				return wide
			}
		} else {
			more = index.Undeclared(graph)
		}
	}
	if len(r.ruled) > 0 {
		for _, pkg := range index.All(sel.needs.Graph).Changed {
			if slices.ContainsFunc(r.ruled, func(dir string) bool { return paths.Within(dir, pkg.Dir) }) {
				more = append(more, pkg)
			}
		}
	}
	return found.With(more)
}

// coversDependents reports whether another check runs the same command or tools on dependents.
func (p *planner) coversDependents(check Check, tools *scope.Tools) bool {
	own, _ := verifier.Describe(check.Verifier)
	changed := strings.NewReplacer("{reverse_deps}", "{changed_packages}", "{affected_packages}", "{changed_packages}",
		"{dependent_package}", "{changed_package}")
	for _, rung := range p.rungs {
		for _, other := range rung.Checks() {
			c, ok := verifier.Describe(other.Verifier)
			if !ok || c.Dir != own.Dir || other.Graph != check.Graph || changed.Replace(c.Run) == c.Run {
				continue
			}
			if changed.Replace(c.Run) == own.Run || tools.Same(p.index.Tools(c)) {
				return true
			}
		}
	}
	return false
}

// skipTests leaves out the tests that the change cannot affect.
func (p *planner) skipTests(sel *selection, r reach) {
	switch {
	case r.tools == nil || !r.tools.OnlyTests():
	case p.onlyIgnored:
		sel.runs, sel.why = false, "only ignored files changed"
	case sel.check.AffectedTests:
		args, count := r.tools.SkipTests()
		if count > 0 {
			sel.scope.Omit = args
			sel.why = "without " + text.Count(count, "test file") + " that cannot load what changed"
		}
		if args, near, distant := r.tools.SkipDistant(); near > 0 && distant-count >= near*distantPerNear {
			sel.omitDistant = args
		}
	}
}

// hadFiles reports whether a check was given files that are meant for it: those
// that its patterns pick or, if it has none, source that its tool reads.
func (p *planner) hadFiles(sel selection) bool {
	command, ok := verifier.Describe(sel.check.Verifier)
	return ok && len(sel.scope.Files) > 0 &&
		(len(sel.check.Files) > 0 || slices.ContainsFunc(sel.scope.Files, p.index.Tools(command).Reads))
}
