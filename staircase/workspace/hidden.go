package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
	"github.com/stairwell/stairwell/verifier/language"
)

// The most that is read of one ignored directory, and of one file in it.
const (
	maxHiddenEntries = 5000
	maxHiddenBytes   = 1 << 20
)

func isSource(languages language.Set, name string) bool {
	lower := strings.ToLower(name)
	return languages.IsSource(name) || languages.IsSource(lower) ||
		languages.Has(lower, func(r *language.Roles) language.Patterns { return r.Sources })
}

func isCompiled(languages language.Set, name string) bool {
	return languages.Has(name, func(r *language.Roles) language.Patterns { return r.Compiled })
}

// stem is a file's name up to its first dot.
func stem(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

// A hiddenFile is an ignored source file.
type hiddenFile struct {
	path string
	root string // the ignored directory that holds it, if any
}

// HiddenSource implements [vcs.Repository].
func (r repository) HiddenSource(ctx context.Context, tree diff.Tree, w vcs.Period,
	languages language.Set) ([]string, error) {
	finder := hiddenFinder{r.ws, languages}
	files, err := finder.ignoredSource(ctx, w)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	visible, err := tree.Paths()
	if err != nil {
		return nil, err
	}
	byStem, kinds := map[string][]string{}, map[[2]string]bool{}
	for _, name := range visible {
		byStem[stem(name)] = append(byStem[stem(name)], name)
		kinds[[2]string{path.Dir(name), path.Ext(name)}] = true
	}
	var needed []string
	files = slices.DeleteFunc(files, func(f hiddenFile) bool {
		if finder.isDerived(f.path, byStem[stem(f.path)]) {
			return true
		}
		// A compiler or a test runner takes in a whole directory unasked.
		amongSource := kinds[[2]string{path.Dir(f.path), path.Ext(f.path)}] && !isCompiled(languages, f.path)
		if amongSource {
			needed = append(needed, f.path)
		}
		return amongSource
	})
	named, err := finder.named(ctx, files)
	return slices.Compact(slices.Sorted(slices.Values(append(needed, named...)))), err
}

// A hiddenFinder searches the ignored files for source that the tree needs.
type hiddenFinder struct {
	ws        *Git
	languages language.Set
}

// ignoredSource lists the ignored source files that were last written in a period.
func (h hiddenFinder) ignoredSource(ctx context.Context, w vcs.Period) ([]hiddenFile, error) {
	if w.From.IsZero() {
		commit, err := h.ws.objects.read(h.ws.orEmpty(staircase.Snapshot(w.Base)))
		_, committer, _ := strings.Cut(string(commit.data), "\ncommitter ")
		committer, _, _ = strings.Cut(committer, "\n")
		f := strings.Fields(committer) // a name, <email>, the time and its zone
		if err != nil || commit.kind != "commit" || len(f) < 3 {
			return nil, err
		}
		seconds, _ := strconv.ParseInt(f[len(f)-2], 10, 64) // out of range, it gives the limit
		w.From = time.Unix(seconds, 0)
	}
	// Git would read every directory again. It is asked only for how it groups what there is.
	if l := h.ws.latest.Load(); l != nil && l.ignored != nil && l.began.After(w.Until) &&
		h.sourceBelow(l.ignored, w) == nil {
		return nil, nil
	}
	roots, err := h.ws.repo.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return h.sourceBelow(roots, w), err
}

func (h hiddenFinder) sourceBelow(roots []string, w vcs.Period) (files []hiddenFile) {
	for _, root := range roots {
		dir, isDir := strings.CutSuffix(root, "/")
		seen := 0
		_ = filepath.WalkDir(h.ws.abs(dir), func(file string, entry fs.DirEntry, err error) error {
			if seen++; err != nil || seen > maxHiddenEntries {
				return fs.SkipAll // what cannot be read, no check has read
			} else if entry.IsDir() && belongsToATool(h.languages, file) {
				return fs.SkipDir
			} else if !entry.Type().IsRegular() || !isSource(h.languages, file) {
				return nil
			}
			if info, err := entry.Info(); err == nil && info.Size() <= maxHiddenBytes && w.Holds(info.ModTime()) {
				f := hiddenFile{path: filepath.ToSlash(strings.TrimPrefix(file, h.ws.Dir()+string(filepath.Separator)))}
				if isDir {
					f.root = dir
				}
				files = append(files, f)
			}
			return nil
		})
	}
	return files
}

// belongsToATool reports a directory of dependencies or a cache.
func belongsToATool(languages language.Set, dir string) bool {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, ".") || languages.IsInstalled(name+"/") {
		return true
	}
	marks := []string{cacheTag, ".git"}
	for _, l := range languages {
		marks = append(marks, l.Roles.Marks...)
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return disk.Exists(dir, mark) })
}

var generatedHeader = text.LazyRegexp(
	`(?i)@generated|generated (by|from|with|file|code)|auto-?generated|do not (edit|modify)`)

// isDerived reports a file that says that it was generated, or that is a copy or
// the compiled form of one of its namesakes.
func (h hiddenFinder) isDerived(name string, namesakes []string) bool {
	data, err := os.ReadFile(h.ws.abs(name))
	if err != nil || generatedHeader().Match(data[:min(len(data), 1024)]) ||
		bytes.Contains(data, []byte("sourceMappingURL=")) {
		return true
	}
	return slices.ContainsFunc(namesakes, func(other string) bool {
		if isCompiled(h.languages, name) && isSource(h.languages, other) && !isCompiled(h.languages, other) {
			return true
		}
		original, err := os.ReadFile(h.ws.abs(other))
		return err == nil && len(data) > 0 && bytes.Equal(original, data)
	})
}

// named returns the files that some file of the tree imports, or names by path.
func (h hiddenFinder) named(ctx context.Context, files []hiddenFile) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var words []byte
	for _, f := range files {
		words = append(words, h.word(f)+"\n"...)
	}
	lines, err := h.ws.repo.With("GIT_LITERAL_PATHSPECS=0").Feed(ctx, words,
		"grep", "--untracked", "--no-recurse-submodules", "--no-color", "-hIFw", "-f", "-", "--", ":!*.md", ":!*ignore")
	if err != nil && git.Exit(err) != 1 { // 1 means that nothing matched
		return nil, err
	}
	var named []string
	for _, f := range files {
		if bytes.Contains(lines, []byte(h.word(f))) && h.reference(f).Match(lines) {
			named = append(named, f.path)
		}
	}
	return named, nil
}

// module returns the steps of the name that a file is imported by, from its
// ignored directory down.
func (h hiddenFinder) module(f hiddenFile) []string {
	name := strings.TrimSuffix(f.path, path.Ext(f.path))
	if h.languages.Has(f.path, func(r *language.Roles) language.Patterns { return r.Indexes }) {
		name = path.Dir(name)
	}
	if f.root == "" {
		return []string{path.Base(name)}
	}
	return strings.Split(strings.TrimPrefix(name, path.Dir(f.root)+"/"), "/")
}

func (h hiddenFinder) word(f hiddenFile) string {
	steps := h.module(f)
	return steps[len(steps)-1]
}

// reference matches a line that uses the file. Only an import counts where the
// name is one bare word, or where a build script would name its output.
func (h hiddenFinder) reference(f hiddenFile) *regexp.Regexp {
	const imports = `\b(import|require|from|mod|use|include|source)\b.*`
	steps := h.module(f)
	for i := range steps {
		steps[i] = regexp.QuoteMeta(strings.ToValidUTF8(steps[i], "?"))
	}
	name := `\b` + strings.Join(steps, `[^\w\n]+(import .*)?`) + `\b`
	switch own := h.languages.Of(f.path); {
	case len(own) > 0 && own[0].Roles.Import != "":
		name = strings.ReplaceAll(own[0].Roles.Import, "NAME", name)
	case isCompiled(h.languages, f.path):
		name = imports + name
	case len(steps) == 1:
		name = imports + name + `|` + name + regexp.QuoteMeta(path.Ext(f.path))
	}
	return regexp.MustCompile(`(?m)` + name)
}
