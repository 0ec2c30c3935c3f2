package diag

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/code"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// These bound the search for declarations.
const (
	maxSymbols      = 6 // sought for one entry
	maxDeclarations = 3 // shown for one entry
	maxDeclLines    = 12
	maxSearchFiles  = 3000
	maxSearchBytes  = 32 << 20
)

// A place is the lines on which a symbol is declared.
type place struct {
	symbol, file string
	first, last  int
}

// A lookup searches a tree for declarations, within one budget for all.
type lookup struct {
	tree     diff.Tree
	changed  map[string]bool
	contents map[string][]byte
	outlines map[string]*outline
	bytes    int
}

// findDeclarations finds the symbols that each entry names. A declaration goes
// with the first entry that names it.
func findDeclarations(entries []*entry, c diff.Change) map[*entry][]place {
	if c.After == nil {
		return nil
	}
	// Without a listing, the findings' own files can still be searched.
	paths, _ := c.After.Paths()
	l := lookup{
		tree: c.After, changed: map[string]bool{}, contents: map[string][]byte{}, outlines: map[string]*outline{},
	}
	for _, f := range c.Files {
		l.changed[f.Path] = true
	}
	found, shown := map[*entry][]place{}, map[place]bool{}
	for _, e := range entries {
		if e.first.File == "" {
			continue
		}
		near := l.nearest(paths, e.first.File)
		for _, symbol := range e.symbols() {
			p, ok := l.find(symbol, near)
			isItself := p.file == e.first.File && p.first == e.first.Line
			if ok && !shown[p] && !isItself && len(found[e]) < maxDeclarations {
				found[e], shown[p] = append(found[e], p), true
			}
		}
	}
	return found
}

// symbols lists what an entry names: in its message, and in the edit behind it,
// then what its line calls, and for a test, what the test is named after.
func (e *entry) symbols() []string {
	var all []string
	add := func(symbol string) {
		if symbol != "" && len(all) < maxSymbols && !slices.Contains(all, symbol) {
			all = append(all, symbol)
		}
	}
	if e.cause != nil {
		add(code.Declared(e.cause.now, code.FileForm).Name)
	}
	for symbol := range code.SymbolsIn(e.first.Message) {
		add(symbol)
	}
	for symbol := range code.CallsIn(e.first.Source) {
		add(symbol)
	}
	test, _, _ := strings.Cut(e.first.Test, "/")
	if subject, ok := strings.CutPrefix(scan.LastWord(test), "Test"); ok {
		add(subject)
	}
	return all
}

// nearest lists the files of one file's language, the likeliest first: itself,
// its directory, the change, and then those that share most of its path.
func (l *lookup) nearest(paths []string, file string) []string {
	const levels = 8
	var byDistance [levels + 2][]string
	dir, language := path.Dir(file), family(file)
	for _, p := range paths {
		switch {
		case p == file || family(p) != language:
		case path.Dir(p) == dir:
			byDistance[0] = append(byDistance[0], p)
		case l.changed[p]:
			byDistance[1] = append(byDistance[1], p)
		default:
			n := 0
			for n < min(len(p), len(file)) && p[n] == file[n] {
				n++
			}
			at := levels + 1 - min(strings.Count(p[:n], "/"), levels-1)
			byDistance[at] = append(byDistance[at], p)
		}
	}
	near := append([]string{file}, slices.Concat(byDistance[:]...)...)
	return near[:min(len(near), maxSearchFiles)]
}

func (l *lookup) find(symbol string, paths []string) (place, bool) {
	for _, file := range paths {
		contents, ok := l.contents[file]
		if !ok && len(l.contents) < maxSearchFiles && l.bytes < maxSearchBytes {
			contents = readFile(l.tree, file)
			l.contents[file] = contents
			l.bytes += len(contents)
		}
		if !bytes.Contains(contents, []byte(symbol)) {
			continue
		}
		if l.outlines[file] == nil {
			l.outlines[file] = newOutline(contents)
		}
		if first, last, ok := l.outlines[file].extent(symbol); ok {
			return place{symbol: symbol, file: file, first: first, last: last}, true
		}
	}
	return place{}, false
}

// extent returns the first lines of a symbol's declaration, counting from 1.
func (o *outline) extent(symbol string) (first, last int, ok bool) {
	for n := range o.units {
		if u := &o.units[n]; u.Name == symbol && u.Form != code.CaseForm {
			first, last = int(u.header)+1, int(u.lines[len(u.lines)-1])+1
			return first, min(last, first+maxDeclLines-1), true
		}
	}
	// Python's variables, and those in Go's groups, have no keyword.
	for _, i := range o.units[0].lines {
		rest, ok := strings.CutPrefix(o.textOf(i), symbol)
		if ok && (scan.Fits(rest, " ") || scan.Fits(rest, ":")) && strings.Contains(rest, " = ") {
			return int(i) + 1, int(i) + 1, true
		}
	}
	return 0, 0, false
}
