package language

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Uses is what one file takes from others. Each path is a file, or a directory
// that stands for all below it. One too many costs only time.
type Uses struct {
	Imports  []string // what it is built with
	Mentions []string // what it names, and so may read when it runs

	// Open is set if it may load or run code that it does not name.
	Open bool

	// Global is set if it bears on files that do not use it.
	Global bool
}

// A Checker says what, besides the files that a tool is given, decides its result.
type Checker struct {
	// Programs are its names. A subcommand is joined to its program by a dash.
	Programs command.Names

	// Rules are its settings files. Each governs its directory, together with all
	// that it uses. So does a manifest or lockfile that names the tool.
	Rules command.Names

	// Typed reports whether what the tool finds in a file depends on the files that
	// this imports, given the text of its rules by path. Nil means that it does not.
	Typed func(rules map[string]string) bool

	// Skip is set for a test runner. It returns the arguments that leave out some
	// test files, or none if its rules need them all. The rule "" is the command itself.
	Skip func(rules map[string]string, tests []string) []string

	// Nests reports whether a test runner reads settings below its directory, given
	// the rules that are not below it. Nil means that it does.
	Nests func(rules map[string]string) bool
}

// Always is the [Checker.Typed] of a compiler or type checker.
func Always(map[string]string) bool { return true }

// Holds reports whether a file is in the tree, or was before the change.
func (t *Tree) Holds(file string) bool {
	_, found := slices.BinarySearch(t.Paths, file)
	if !found {
		_, found = slices.BinarySearch(t.sortedChanges(), file)
	}
	return found
}

// HoldsDir is [Tree.Holds] for a directory.
func (t *Tree) HoldsDir(dir string) bool {
	return len(paths.Under(dir, t.Paths))+len(paths.Under(dir, t.sortedChanges())) > 0
}

func (t *Tree) sortedChanges() []string {
	t.sortOnce.Do(func() { t.sorted = slices.Sorted(slices.Values(t.Changed)) })
	return t.sorted
}

// A Quoted is a string of one line, and the source before its quotes.
type Quoted struct{ Before, Text, after string }

// Strings yields what stands between two like quotes. It knows no syntax, so that
// none can hide a string from it, and yields some text that is not one.
func Strings(source string) iter.Seq[Quoted] {
	const quotes, longest = "\"'`", 300
	return func(yield func(Quoted) bool) {
		for at := strings.IndexAny(source, quotes); at >= 0; {
			n := strings.IndexAny(source[at+1:], quotes)
			if n < 0 {
				return
			}
			end := at + 1 + n
			inside := source[at+1 : end]
			isShortLine := n > 0 && n < longest && !strings.Contains(inside, "\n")
			isString := source[at] == source[end] && isShortLine && !strings.ContainsAny(inside[:1], " ,;:)]}")
			if isString && !yield(Quoted{source[:at], inside, source[end+1:]}) {
				return
			}
			at = end
		}
	}
}

// Near reports whether one of the words comes shortly before the string.
func (q Quoted) Near(words ...string) bool {
	return text.ContainsAny(q.Before[max(len(q.Before)-100, 0):], words...)
}

// isCompared reports whether the string is only held against a value, which came from elsewhere.
func (q Quoted) isCompared() bool {
	before := strings.TrimRight(q.Before, " ")
	endsWith := func(lead string) bool { return strings.HasSuffix(before, lead) }
	return slices.ContainsFunc([]string{"==", "!=", " case", "\tcase"}, endsWith)
}

// joined returns the path that the string makes with those that follow it, as in
// join("a", "b") or "a" / "b".
func (q Quoted) joined() string {
	name, rest := q.Text, q.after
	for range 16 {
		rest = strings.TrimLeft(rest, " \t\r\n")
		if rest == "" || rest[0] != ',' && rest[0] != '/' {
			break
		}
		if rest = strings.TrimLeft(rest[1:], " \t\r\n"); rest == "" || rest[0] != '"' && rest[0] != '\'' {
			break
		}
		var part string
		part, rest, _ = strings.Cut(rest[1:], rest[:1])
		name += "/" + part
	}
	return name
}

// Mentioned returns the files and directories that a string in file may name. Code
// may start a path from any directory above it, so each is tried.
func (t *Tree) Mentioned(file string, q Quoted) []string {
	var found []string
	for _, name := range slices.Compact([]string{q.Text, q.joined()}) {
		if at := strings.IndexAny(name, "*{%"); at >= 0 && strings.Contains(name[:at], "../") {
			name = path.Dir(name[:at] + "x")
		}
		isPath := strings.Contains(name, "/") ||
			q.Near("dirname", "__file__", "path", "Path", "_DIR", "ROOT") && !q.isCompared()
		if !isPath && !strings.Contains(name, ".") {
			continue
		}
		for base := range paths.Upward(paths.Parent(file)) {
			target := path.Join(base, name)
			if t.Holds(target) || isPath && !paths.Within(target, file) && t.HoldsDir(target) {
				found = append(found, target)
			}
		}
	}
	return found
}

// Words yields the words of a settings file that could be paths.
func Words(settings string) iter.Seq[string] {
	return strings.FieldsFuncSeq(settings, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',=:[]{}", r) })
}
