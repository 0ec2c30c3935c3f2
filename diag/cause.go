package diag

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/code"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// These bound the search of a change for edited declarations.
const (
	maxCauseFiles = 200
	maxCauseBytes = 8 << 20
)

// A cause is an edit that can break code elsewhere. A compiler reports it only
// at the places that use the symbol.
type cause struct {
	symbol   string
	file     string
	line     int    // after the change; 0 if the whole file is gone
	was, now string // the line on each side, if it has one
	what     string // "edited the declaration of", and so on
	local    bool   // an import, which matters only in its own file
}

// causes finds what in a change explains a finding. It reads the change only
// when first asked about an error that could have such a cause.
type causes struct {
	change   diff.Change
	bySymbol map[string][]*cause
}

// of returns the edit that most likely caused a finding, or nil.
func (cs *causes) of(d *Diagnostic, class Class) *cause {
	if class != Resolution && class != Type {
		return nil
	}
	if cs.bySymbol == nil {
		cs.load()
	}
	if len(cs.bySymbol) == 0 {
		return nil
	}
	if class == Resolution {
		if c := cs.find(code.MissingName(d.Message), d.File); c != nil {
			return c
		}
	}
	for symbol := range code.SymbolsIn(d.Message) {
		if c := cs.find(symbol, d.File); c != nil {
			return c
		}
	}
	if class == Type { // "Expected 2 arguments" names nothing
		for symbol := range code.CallsIn(d.Source) {
			if c := cs.find(symbol, d.File); c != nil {
				return c
			}
		}
	}
	return nil
}

// find prefers an edit in the finding's own file, then one in its directory.
func (cs *causes) find(symbol, file string) (best *cause) {
	for _, c := range cs.bySymbol[symbol] {
		switch {
		case c.file == file:
			return c
		case c.local || family(c.file) != family(file):
		case best == nil || path.Dir(c.file) == path.Dir(file):
			best = c
		}
	}
	return best
}

// family is the same for the files of one language.
func family(file string) string {
	switch ext := path.Ext(file); ext {
	case ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte":
		return ".ts"
	case ".pyi":
		return ".py"
	case ".h", ".cc", ".cpp", ".hpp":
		return ".c"
	default:
		return ext
	}
}

func (cs *causes) add(c cause) {
	list := cs.bySymbol[c.symbol]
	if c.symbol != "" && !slices.ContainsFunc(list, func(o *cause) bool { return o.file == c.file }) {
		cs.bySymbol[c.symbol] = append(list, &c)
	}
}

func (cs *causes) load() {
	cs.bySymbol = map[string][]*cause{}
	files, size := 0, 0
	for _, f := range cs.change.Files {
		if f.Status == diff.Added || f.Kind != diff.Regular {
			continue
		}
		if files++; files > maxCauseFiles || size > maxCauseBytes {
			return
		}
		before, after := readFile(cs.change.Before, f.OldPath), readFile(cs.change.After, f.Path)
		if size += len(before) + len(after); size <= maxCauseBytes {
			cs.file(f, newOutline(before), newOutline(after))
		}
	}
}

func (cs *causes) file(f diff.File, old, now *outline) {
	hashes := func(o *outline) []uint64 {
		hs := make([]uint64, len(o.lines))
		for i, l := range o.lines {
			hs[i] = l.hash
		}
		return hs
	}
	e := editedFile{causes: cs, path: f.Path, old: old, now: now}
	for _, h := range diff.Slices(hashes(old), hashes(now)) {
		e.hunk(h)
	}
	switch name := module(path.Base(f.OldPath)); f.Status {
	case diff.Deleted:
		cs.add(cause{symbol: name, file: f.Path, what: "deleted the module"})
	case diff.Renamed:
		cs.add(cause{symbol: name, file: f.Path, what: "moved the module"})
	}
}

// An editedFile reads causes from the hunks of one file.
type editedFile struct {
	*causes
	path     string
	old, now *outline
}

func (e editedFile) hunk(h diff.Hunk) {
	for n := range h.OldCount {
		i := int32(h.OldLine - 1 + n)
		c := cause{file: e.path, line: min(h.NewLine, len(e.now.lines)), was: e.old.textOf(i)}
		if n < h.NewCount {
			c.line, c.now = h.NewLine+n, e.now.textOf(int32(h.NewLine-1+n))
		}
		if !code.IsPreface(c.was) {
			e.removed(i, c)
		}
	}
	for n := range h.NewCount {
		i := int32(h.NewLine - 1 + n)
		u, text := e.now.unitOf(i), e.now.textOf(i)
		if e.old.unitByID(u.id) != nil && text != "" && !code.IsPreface(text) && u.isInterface(i) {
			e.add(cause{symbol: u.Name, file: e.path, line: int(i) + 1, now: text, what: "edited the declaration of"})
		}
	}
}

// removed records what an old line declared or imported.
func (e editedFile) removed(i int32, c cause) {
	u := e.old.unitOf(i)
	switch kept := e.now.unitByID(u.id); {
	case i == u.header && kept == nil:
		c.symbol, c.what = u.Name, "renamed"
		if c.now == "" || !e.declaresNewName(int32(c.line-1)) {
			c.what, c.now = "removed", ""
		}
		e.add(c)
	case i == u.header:
		c.symbol, c.what = u.Name, "edited the declaration of"
		c.line, c.now = int(kept.header)+1, e.now.textOf(kept.header)
		e.add(c)
	case u.Form == code.FileForm && e.old.inImport(i):
		c.what, c.local = "removed the import of", true
		for word, rest := scan.NextWord(c.was); word != ""; word, rest = scan.NextWord(rest) {
			c.symbol = word
			if !scan.OneOf(word, "import", "from", "use", "as", "type", "pub") && !hasWord(c.now, word) {
				e.add(c)
			}
		}
	case u.Form == code.FileForm || u.isInterface(i):
		// A field, a variant, a parameter, or a constant that has no keyword.
		c.what = "edited the declaration of"
		if c.symbol = member(c.was); u.Form != code.FuncForm {
			e.add(c)
		}
		if c.symbol = u.Name; kept != nil {
			e.add(c)
		}
	}
}

// declaresNewName reports whether a new line is the header of a unit that the old file lacks.
func (e editedFile) declaresNewName(i int32) bool {
	u := e.now.unitOf(i)
	return u.header == i && e.old.unitByID(u.id) == nil
}

// member returns the first word of a line that is no modifier.
func member(line string) string {
	word, rest := scan.NextWord(line)
	for scan.OneOf(word, "pub", "crate", "public", "private", "protected", "readonly", "static") {
		word, rest = scan.NextWord(rest)
	}
	return word
}

func hasWord(s, want string) bool {
	word, rest := scan.NextWord(s)
	for word != "" && word != want {
		word, rest = scan.NextWord(rest)
	}
	return word != ""
}

// maxClause is the most lines that a signature or an import is taken to span.
const maxClause = 40

// isInterface reports whether one of the unit's lines is something that its
// users depend on: any line of a type, or one in a function's signature.
func (u *unit) isInterface(i int32) bool {
	if u.Form != code.FuncForm || i < u.header || i-u.header > maxClause {
		return u.Form == code.TypeForm
	}
	depth := 0
	for at := u.header; at < i; at++ {
		text := u.in.textOf(at)
		if depth += strings.Count(text, "(") - strings.Count(text, ")"); depth <= 0 {
			return false
		}
	}
	return true
}

// inImport reports whether a line is part of an import, which may be a list
// that an earlier line opened.
func (o *outline) inImport(i int32) bool {
	for at := i; at >= 0 && i-at <= maxClause; at-- {
		text := o.textOf(at)
		if word := member(text); word == "import" || word == "from" || word == "use" {
			return at == i || scan.LastByte(text) == '(' || scan.LastByte(text) == '{'
		}
		if at < i && (scan.Fits(text, ")") || scan.Fits(text, "}")) {
			break
		}
	}
	return false
}
