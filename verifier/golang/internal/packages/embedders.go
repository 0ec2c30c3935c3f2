package packages

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Embedders returns the packages that embed a file, or compile it through cgo.
func (g *graph) Embedders(file string) []string {
	dirs := g.embedding(file)
	switch ext := path.Ext(file); {
	case ext == ".go":
	case isCompiled(file) && g.packages[paths.Parent(file)] != nil:
		dirs = append(dirs, paths.Parent(file))
	case isCompiled(file) || slices.Contains([]string{".h", ".hh", ".hpp", ".hxx"}, ext):
		for _, dir := range g.sorted {
			if slices.ContainsFunc(g.tree.In(dir), func(from string) bool { return g.includes(from, file) }) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func (g *graph) embedding(file string) (dirs []string) {
	for dir := range paths.Upward(paths.Parent(file)) {
		if p := g.packages[dir]; p != nil && embeds(p.embeds(), paths.Relative(dir, file)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// includes reports whether a file has an #include line with another's name.
func (g *graph) includes(from, file string) bool {
	if !isCompiled(from) && path.Ext(from) != ".h" {
		return false
	}
	for line := range linesWith(g.source(from), "#include") {
		if strings.Contains(line, path.Base(file)) {
			return true
		}
	}
	return false
}

// readEmbeds returns the patterns of the files' go:embed directives.
func (g *graph) readEmbeds(files []string) []string {
	return slices.Concat(iter.Map(files, func(file *string) []string {
		data := g.source(*file)
		var patterns []string
		for line := range linesWith(data, "go:embed") {
			if args, ok := strings.CutPrefix(line, "//go:embed"); ok {
				patterns = append(patterns, splitEmbedArgs(args)...)
			}
		}
		if len(patterns) > 0 && !slices.Contains(parseImports(data), "embed") {
			return nil
		}
		return patterns
	})...)
}

func splitEmbedArgs(args string) []string {
	var patterns []string
	for args = strings.TrimSpace(args); args != ""; args = strings.TrimSpace(args) {
		word, err := strconv.QuotedPrefix(args)
		pattern, _ := strconv.Unquote(word)
		if err != nil {
			word = strings.Fields(args)[0]
			pattern = word
		}
		patterns = append(patterns, strings.TrimPrefix(pattern, "all:"))
		args = args[len(word):]
	}
	return patterns
}

// embeds reports whether a pattern names a file or a directory above it.
func embeds(patterns []string, file string) bool {
	for _, pattern := range patterns {
		for name := range paths.Upward(file) {
			if match, _ := path.Match(pattern, name); match && name != "." {
				return true
			}
		}
	}
	return false
}
