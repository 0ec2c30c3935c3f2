package parser

import (
	"path"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// A place is a position in a file. Zero means unknown.
type place struct {
	file         string
	line, column int
}

// finding starts a finding at p.
func (p place) finding(message string) diag.Diagnostic {
	return diag.Diagnostic{File: p.file, Line: p.line, Column: p.column, Message: message}
}

// places turns a tool's paths and columns into the repository's.
type places struct {
	root, dir string
	tree      *sourceTree

	// outer holds the directories that make has yet to return to.
	outer []string

	paths map[string]string // resolved from dir, by what the tool printed
}

func newPlaces(out verifier.Output) places {
	root := strings.TrimSuffix(path.Clean(toSlash(out.Root)), "/") + "/"
	return places{root: root, dir: out.Dir, tree: newSourceTree(out), paths: map[string]string{}}
}

// enter makes dir, a slash path from the root, the working directory.
func (p *places) enter(dir string) {
	if dir != p.dir {
		p.dir, p.paths = dir, map[string]string{}
	}
}

// path returns a path that the tool printed as a slash path from the root, or
// as an absolute path if it leads out of the repository.
func (p *places) path(name string) string {
	return cached(p.paths, name, func() string { return p.pathFrom(p.dir, name) })
}

// pathFrom is like path for a name that is relative to dir.
func (p *places) pathFrom(dir, name string) string {
	if name == "" {
		return ""
	}
	if hasDrive(p.root) {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	if isAbs(name) {
		name = path.Clean(name)
	} else {
		name = path.Join(p.root, dir, name)
	}
	if name+"/" == p.root {
		return "."
	}
	return strings.TrimPrefix(name, p.root)
}

// pathAbove resolves a name that is relative to the working directory or to one
// above it, such as a workspace's root. It takes the nearest that has the file.
func (p *places) pathAbove(name string) (resolved string, found bool) {
	for dir := path.Clean(p.dir); ; dir = path.Dir(dir) {
		if resolved = p.pathFrom(dir, name); p.tree.exists(resolved) {
			return resolved, true
		}
		if dir == path.Dir(dir) {
			return p.path(name), false
		}
	}
}

// nearestPath is like path for a tool that does not say whether a name is
// relative to the working directory or to a settings file above it.
func (p *places) nearestPath(name string) string {
	if name == "" || isAbs(name) || p.dir == "." || p.dir == "" {
		return p.path(name)
	}
	return p.remember("", name, func() string {
		resolved, _ := p.pathAbove(name)
		return resolved
	})
}

// remember caches a search for name, which means something only within scope.
func (p *places) remember(scope, name string, search func() string) string {
	return cached(p.paths, scope+"\x00"+name, search)
}

// resolve converts a place as the tool printed it.
func (p *places) resolve(at place, u unit) place {
	at.file = p.path(at.file)
	at.column = p.tree.column(at.file, at.line, at.column, u)
	return at
}

// isOwn reports whether a resolved path is the repository's own code, and so
// worth pointing at in a stack trace.
func isOwn(file string) bool {
	return file != "" && !isAbs(file) && !text.ContainsAny("/"+file, "/node_modules/", "/site-packages/", "/vendor/")
}

func isAbs(name string) bool { return strings.HasPrefix(name, "/") || hasDrive(name) }

func hasDrive(name string) bool {
	return len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

func toSlash(name string) string {
	if hasDrive(name) {
		return strings.ReplaceAll(name, `\`, "/")
	}
	return name
}

// cutPlace reads "file:line: rest" or "file:line:column: rest". It takes the
// first colon that fits, since a message often quotes another place.
func cutPlace(s string) (at place, rest string, ok bool) {
	for i := 1; i < len(s); i++ {
		colon := strings.IndexByte(s[i:], ':')
		if colon < 0 {
			break
		}
		i += colon
		at = place{file: s[:i]}
		if at.line, rest, ok = cutNumber(s[i+1:]); !ok || !strings.HasPrefix(rest, ":") {
			continue
		}
		if column, after, ok := cutNumber(rest[1:]); ok && strings.HasPrefix(after, ":") {
			at.column, rest = column, after
		}
		return at, strings.TrimPrefix(rest[1:], " "), true
	}
	return place{}, s, false
}

// parsePlace reads all of s as "file:line" or "file:line:column".
func parsePlace(s string) (at place, ok bool) {
	cutLast := func(s string) (string, int, bool) {
		i := strings.LastIndexByte(s, ':')
		n, rest, ok := cutNumber(s[i+1:])
		if i <= 0 || !ok || rest != "" {
			return s, 0, false
		}
		return s[:i], n, true
	}
	if at.file, at.line, ok = cutLast(s); !ok {
		return place{}, false
	}
	if file, line, ok := cutLast(at.file); ok {
		at = place{file, line, at.line}
	}
	return at, true
}
