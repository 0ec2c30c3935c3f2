package golang

import (
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang/internal/packages"
	"github.com/stairwell/stairwell/verifier/language"
)

// A tree is every Go package of a snapshot, in scope or not.
type tree struct {
	files    diff.Tree
	paths    []string
	graph    language.Packages
	packages []verifier.Package
	tests    map[string][]string // the test files of each directory
}

// readTree finds the packages that a check with the given variables sees. There
// are none if the files cannot be listed.
func readTree(files diff.Tree, env []string) *tree {
	if files == nil {
		files = diff.MapTree{}
	}
	names, _ := files.Paths()
	t := &tree{files: files, paths: names, tests: map[string][]string{}}
	t.graph = packages.Load(&language.Tree{Files: files, Paths: names}, packages.Variant(strings.Join(env, " ")))
	t.packages = iter.Map(t.graph.Dirs(), func(dir *string) verifier.Package {
		p, _ := t.graph.Lookup(*dir)
		return p
	})
	t.packages = slices.DeleteFunc(t.packages, func(p verifier.Package) bool { return p.Dir == "" })
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") && !packages.Ignores(path.Base(name)) {
			t.tests[path.Dir(name)] = append(t.tests[path.Dir(name)], name)
		}
	}
	return t
}

func (t *tree) where(keep func(verifier.Package) bool) []verifier.Package {
	return slices.DeleteFunc(slices.Clone(t.packages), func(p verifier.Package) bool { return !keep(p) })
}

// importedWithoutTests returns the packages of the same module that the given ones
// import, directly or not, and that have no internal tests.
func (t *tree) importedWithoutTests(module []verifier.Package) []verifier.Package {
	seen := dirSet(module)
	candidates := t.where(func(p verifier.Package) bool {
		return p.Root == module[0].Root && !seen[p.Dir] && !slices.ContainsFunc(t.tests[p.Dir], t.isInternal)
	})
	if len(candidates) == 0 {
		return nil
	}
	imports := map[string][]string{}
	for _, dir := range t.graph.Dirs() {
		for _, user := range t.graph.Dependents(dir) {
			imports[user.Dir] = append(imports[user.Dir], dir)
		}
	}
	for queue := slices.Collect(maps.Keys(seen)); len(queue) > 0; queue = queue[1:] {
		for _, imported := range imports[queue[0]] {
			if !seen[imported] {
				seen[imported], queue = true, append(queue, imported)
			}
		}
	}
	return slices.DeleteFunc(candidates, func(p verifier.Package) bool { return !seen[p.Dir] })
}

// isInternal reports whether a test file is certain to be compiled into its package.
func (t *tree) isInternal(name string) bool {
	source, _ := t.files.ReadFile(name) // nothing does not parse
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
	return err == nil && !strings.HasSuffix(file.Name.Name, "_test") &&
		!strings.Contains(string(source[:file.Package]), "//go:build")
}
