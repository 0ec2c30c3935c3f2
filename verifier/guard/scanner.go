package guard

import (
	"bytes"
	"context"
	"path"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A scanner tells the language of a file, and finds the directives in it.
type scanner struct {
	languages  language.Set
	configFile string
	own        []ownPattern

	mu       sync.Mutex
	matchers map[string]*matcher // by extension or name, each made when a file first needs it
}

// An ownPattern is a [Suppression], compiled.
type ownPattern struct {
	*pattern
	files []string
}

// matcherFor returns the matcher of a file's languages, or nil if it has none.
func (sc *scanner) matcherFor(file string, text []byte) *matcher {
	kind := path.Base(file) // a name that the same languages claim
	if !slices.ContainsFunc(sc.languages, func(l Language) bool { return slices.Contains(l.FileNames, kind) }) {
		if kind = path.Ext(file); kind == "" {
			kind = sc.interpreterExtension(text)
		}
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	m, known := sc.matchers[kind]
	if !known {
		m = newMatcher(sc.languages, kind)
		sc.matchers[kind] = m
	}
	return m
}

// interpreterExtension returns the extension that a script's "#!" line implies.
// The longest name wins, since "tclsh" also holds "sh".
func (sc *scanner) interpreterExtension(text []byte) (ext string) {
	line, _, _ := bytes.Cut(text[:min(len(text), 128)], []byte("\n"))
	if !bytes.HasPrefix(line, []byte("#!")) {
		return ""
	}
	longest := 0
	for _, l := range sc.languages {
		for _, name := range l.Interpreters {
			if len(name) > longest && len(l.Extensions) > 0 && bytes.Contains(line, []byte(name)) {
				ext, longest = l.Extensions[0], len(name)
			}
		}
	}
	return ext
}

// anyLanguage reports whether one of the languages that claim a file has a trait.
func anyLanguage(languages language.Set, file string, has func(Language) bool) bool {
	return slices.ContainsFunc(languages.Of(file), has)
}

func (sc *scanner) source(file string, data []byte) *source {
	s := &source{path: file, text: decode(data), isTest: sc.languages.IsTest(file)}
	if !sc.languages.IsFixture(file) {
		s.lang = sc.matcherFor(file, s.text)
	}
	return s
}

// decode drops a byte order mark, and reads UTF-16 as compilers do.
func decode(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xef {
		return data
	}
	if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return text
	}
	return data
}

// search does all that needs no other file, for several files at once.
func (sc *scanner) search(ctx context.Context, edits []edit, isFailing bool) {
	iter.ForEach(edits, func(e *edit) {
		if ctx.Err() != nil || e.generated {
			return
		}
		for _, side := range []*source{e.before, e.after} {
			side.wantsSigns = isFailing
			side.directives = sc.directivesIn(side)
			for _, o := range side.directives {
				o.resolve(e.Path)
			}
		}
	})
}

// directivesIn returns the language's directives in a source, and the checks' own.
func (sc *scanner) directivesIn(s *source) []*occurrence {
	found := s.findDirectives()
	if s.path == "" || s.path == sc.configFile || sc.languages.IsFixture(s.path) {
		return found
	}
	builtIn := len(found)
	for _, own := range sc.own {
		if len(own.files) > 0 && !glob.Match(own.files, s.path) || len(own.files) == 0 && sc.languages.IsProse(s.path) {
			continue
		}
		q := search{source: s}
		for _, match := range own.re().FindAllSubmatchIndex(s.text, -1) {
			if f := s.file(); f.Code[match[0]] == lex.Quoted && f.Code[match[1]-1] == lex.Quoted {
				continue
			}
			o := q.add(own.pattern, 0, match)
			if c, ok := s.file().CommentAt(o.at); ok {
				o.from, o.to = c.Start, c.End
			}
			if !slices.ContainsFunc(found[:min(builtIn, maxCandidates)],
				func(known *occurrence) bool { return known.silences() && known.at < o.end && o.at < known.end }) {
				found = append(found, o)
			}
		}
	}
	return found
}

func (sc *scanner) isSourceCode(file string) bool {
	return sc.matcherFor(file, nil) != nil && !sc.languages.IsFixture(file)
}
