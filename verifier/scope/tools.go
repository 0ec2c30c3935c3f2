package scope

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Tools is what a change means for the tools that one command runs.
type Tools struct {
	index    *Index
	dir      string // the command's
	line     string // the command, after its variables
	checkers []checker
	named    []string // the files that its words name

	onlyTests bool // it runs nothing but test runners
	direct    bool // it is one call of one tool, so arguments can be added
}

type checker struct {
	*language.Checker
	graph   *graph
	program string
}

// Tools finds the tools of a command, also behind scripts and launchers.
func (x *Index) Tools(c verifier.Command) *Tools {
	t := &Tools{index: x, dir: path.Clean(c.Dir), line: strings.Join(c.Env, " ") + " " + c.Run}
	t.onlyTests, t.direct = true, !strings.ContainsAny(c.Run, "\n;&|#<>()")
	read := func(file string) []byte {
		data, _ := trees.ReadParsed(x.change.After, file) // most words name no file
		return data
	}
	walker := script.Walker{Programs: x.languages.Programs(), Read: read, Visit: func(call script.Call) {
		inScript := len(call.Via) > 0 || call.File != "" && call.Followed
		t.direct = t.direct && !inScript && !call.Guessed
		if call.Followed {
			return
		}
		found := x.checkersOf(call.Args)
		t.checkers = append(t.checkers, found...)
		isRunner := len(found) == 1 && found[0].Skip != nil
		t.onlyTests = t.onlyTests && (isRunner || len(call.Args) > 0 && call.Args[0] == "cd")
		for _, arg := range call.Args {
			file := path.Join(call.Dir, arg[strings.IndexByte(arg, '=')+1:])
			if found != nil && !x.languages.IsTest(file) && read(file) != nil {
				t.named = append(t.named, file)
			}
		}
	}}
	walker.Walk(c.Dir, c.Run)
	return t
}

func (x *Index) checkersOf(args []string) []checker {
	var names []string
	for i, arg := range args {
		name, _, _ := strings.Cut(path.Base(arg), "@")
		if names = append(names, name); i > 0 {
			names = append(names, path.Base(args[0])+"-"+name)
		}
	}
	var found []checker
	for _, g := range x.graphs {
		known := g.Graph.Checkers
		for i := range known {
			if at := slices.IndexFunc(names, known[i].Programs.Match); at >= 0 {
				found = append(found, checker{&known[i], g, names[at]})
			}
		}
	}
	return found
}

// OnlyTests reports whether the command runs test runners and nothing else.
func (t *Tools) OnlyTests() bool { return t.onlyTests && len(t.checkers) > 0 }

// Reads reports whether a file is source in the language of one of the tools.
func (t *Tools) Reads(file string) bool {
	return slices.ContainsFunc(t.checkers, func(c checker) bool { return isSource(c.graph.Language, file) })
}

// Same reports whether two commands are known to run the same tools.
func (t *Tools) Same(other *Tools) bool {
	return len(t.checkers) > 0 && slices.EqualFunc(t.checkers, other.checkers, func(a, b checker) bool {
		return a.Checker == b.Checker && a.program == b.program
	})
}

// settings returns a tool's own files, deleted ones included, with the directory
// that each governs.
func (t *Tools) settings(c checker) map[string]string {
	x, dirs := t.index, map[string]string{}
	for _, list := range [][]string{x.paths(), x.change.Paths()} {
		for _, file := range list {
			dir := paths.Parent(file)
			isOwn := (paths.Within(t.dir, dir) || paths.Within(dir, t.dir)) && c.Rules.MatchFile(file)
			if isOwn && !x.languages.IsForeign(file) {
				dirs[file] = dir
			}
		}
	}
	for _, file := range t.named {
		dirs[file] = "."
	}
	return dirs
}

// rules returns a settings file and the files and packages that it takes rules from.
func (g *fileGraph) rules(file string) []string {
	found := []string{file}
	// A directory that settings merely name is where they apply.
	follow := func(u language.Uses) []string {
		return slices.Concat(u.Imports, slices.DeleteFunc(slices.Clone(u.Mentions), g.tree.HoldsDir))
	}
	g.walk([]string{file}, follow, func(target string) bool {
		found = append(found, target)
		return true
	})
	return found
}

// Ruled returns the directories in which the change alters a tool's rules, and one
// changed file that does so.
func (t *Tools) Ruled() (dirs []string, by string) {
	x, changed := t.index, map[string]string{}
	if len(t.checkers) == 0 {
		return nil, ""
	}
	for _, file := range x.change.Paths() {
		for target := range paths.Upward(file) {
			changed[target] = file
		}
	}
	causes := map[string]string{}
	for _, c := range t.checkers {
		g, settings := c.graph, t.settings(c)
		for _, file := range slices.Sorted(maps.Keys(settings)) {
			for _, rule := range g.files().rules(file) {
				if cause := changed[rule]; cause != "" && (!g.Roles.Manifests.Match(rule) || x.mentions(rule, c)) {
					causes[settings[file]] = cause
				}
			}
		}
		for _, file := range x.change.Paths() {
			if g.describes(file) && !x.languages.IsForeign(file) && x.mentions(file, c) {
				causes[paths.Parent(file)] = file
			}
		}
	}
	if dirs = slices.Sorted(maps.Keys(causes)); dirs == nil {
		return nil, ""
	}
	return dirs, causes[dirs[0]]
}

// mentions reports whether a file names a tool, or did before the change.
func (x *Index) mentions(file string, c checker) bool {
	return slices.ContainsFunc([]diff.Tree{x.change.After, x.change.Before}, func(tree diff.Tree) bool {
		if tree == nil {
			return false
		}
		data, _ := tree.ReadFile(file) // one side may lack it
		return bytes.Contains(data, []byte(strings.TrimSuffix(c.program, "_d")))
	})
}

// loaded returns the settings that one call of a test runner reads.
func (t *Tools) loaded(c checker) map[string]string {
	all := t.settings(c)
	top := maps.Clone(all)
	maps.DeleteFunc(top, func(_, dir string) bool { return !paths.Within(dir, t.dir) })
	if c.Nests == nil || len(top) == len(all) || c.Nests(t.texts(c, top)) {
		return all
	}
	return top
}

// texts returns the contents of the rules of some settings, by path, and the command as "".
func (t *Tools) texts(c checker, settings map[string]string) map[string]string {
	g := c.graph.files()
	texts := map[string]string{"": t.line}
	for file := range settings {
		for _, rule := range g.rules(file) {
			for _, name := range append([]string{rule}, paths.Under(rule, g.tree.Paths)...) {
				if _, known := texts[name]; !known {
					data, _ := g.tree.Read(name) // it may be deleted, or a directory
					texts[name] = string(data)
				}
			}
		}
	}
	return texts
}

// Typed returns the graph of a tool whose findings in a file depend on what that
// imports, or "" if the command runs none.
func (t *Tools) Typed() string {
	for _, c := range t.checkers {
		if c.Typed != nil && c.Typed(t.texts(c, t.settings(c))) {
			return c.graph.name
		}
	}
	return ""
}
