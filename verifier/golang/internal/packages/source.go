package packages

import (
	"bytes"
	"cmp"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"iter"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	conc "github.com/sourcegraph/conc/iter"
)

// Variant reads the platform and the build tags from a command's words. Without
// them, a package that only "-tags integration" reveals would never be tested.
func Variant(command string) string {
	var goos, goarch, tags string
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"'\\;", r) })
	for i := 1; i < len(words); i++ {
		switch value := words[i]; words[i-1] {
		case "-tags", "--tags", "--build-tags":
			tags += "," + value
		case "GOOS":
			goos = value
		case "GOARCH":
			goarch = value
		}
	}
	if strings.Contains(goos+goarch, "$") {
		goos, goarch = "", "" // only the shell will know
	}
	return strings.TrimRight(goos+" "+goarch+" "+strings.TrimPrefix(tags, ","), " ")
}

// buildContext takes what a variant leaves empty from this process.
func buildContext(variant string) build.Context {
	goos, rest, _ := strings.Cut(variant, " ")
	goarch, tags, _ := strings.Cut(rest, " ")
	c := build.Default
	c.GOOS, c.GOARCH = cmp.Or(goos, c.GOOS), cmp.Or(goarch, c.GOARCH)
	c.CgoEnabled = c.CgoEnabled && c.GOOS == build.Default.GOOS && c.GOARCH == build.Default.GOARCH
	c.BuildTags = strings.Split(tags, ",")
	for _, flag := range strings.Fields(os.Getenv("GOFLAGS")) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			c.BuildTags = append(c.BuildTags, strings.Split(list, ",")...)
		}
	}
	return c
}

func (g *graph) source(file string) []byte {
	data, err := g.tree.Files.ReadFile(file) // of any size, since only its imports are parsed
	g.tree.Unreadable(file, err)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// builds reports whether a file is part of its package on this platform. One
// that does not parse is, so that the compiler gets to say what is wrong.
func (g *graph) builds(file string) bool {
	data := g.source(file)
	c := g.build
	c.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	match, err := c.MatchFile(".", path.Base(file))
	return err != nil || match && (c.CgoEnabled || !slices.Contains(parseImports(data), "C"))
}

// readImports maps each path that the files import to whether only tests do.
// Build constraints are disregarded, since a check may set tags of its own.
func (g *graph) readImports(files []string) map[string]bool {
	imports := map[string]bool{}
	for _, file := range files {
		test := strings.HasSuffix(file, "_test.go")
		for _, name := range parseImports(g.source(file)) {
			testOnly, seen := imports[name]
			imports[name] = test && (testOnly || !seen)
		}
	}
	return imports
}

// parseImports returns what it can of a file with syntax errors. That is
// enough: such a package fails whatever happens to the rest of its imports.
func parseImports(data []byte) []string {
	f, _ := parser.ParseFile(token.NewFileSet(), "", data, parser.ImportsOnly|parser.SkipObjectResolution)
	imports := make([]string, 0, len(f.Imports))
	for _, spec := range f.Imports {
		if name, err := strconv.Unquote(spec.Path.Value); err == nil && name != "" {
			imports = append(imports, name)
		}
	}
	return imports
}

// findTestdataReaders returns the packages that seem to read the testdata of others.
func (g *graph) findTestdataReaders() []string {
	dirs := conc.Map(g.sorted, func(dir *string) string {
		for _, file := range g.packages[*dir].files {
			for line := range linesWith(g.source(file), "testdata") {
				if namesOthersTestdata(line) {
					return *dir
				}
			}
		}
		return ""
	})
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// namesOthersTestdata reports whether a line of code names testdata by a longer
// path than a package needs for its own.
func namesOthersTestdata(line string) bool {
	if strings.HasPrefix(line, "//") {
		return false
	}
	line = strings.ReplaceAll(line, `"./testdata`, `"testdata`)
	return strings.Contains(line, "/testdata") || strings.Contains(line, `, "testdata`) && strings.Contains(line, "Join(")
}

// linesWith yields the lines that contain a word, without surrounding space.
func linesWith(data []byte, word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := data; ; {
			i := bytes.Index(rest, []byte(word))
			if i < 0 {
				return
			}
			var line []byte
			line, rest, _ = bytes.Cut(rest[bytes.LastIndexByte(rest[:i], '\n')+1:], []byte("\n"))
			if !yield(string(bytes.TrimSpace(line))) {
				return
			}
		}
	}
}
