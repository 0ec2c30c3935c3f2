package diag_test

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// edit makes one random edit. Most are aimed at a line with a finding, since
// an edit far from any would prove little.
func (w *world) edit() {
	edits := []struct {
		name string
		do   func(f *sourceFile, at int)
	}{
		{"insert", w.insert}, {"delete", w.remove}, {"re-indent", w.reindent}, {"split line", w.splitLine},
		{"join lines", w.joinLines}, {"edit in place", w.editInPlace}, {"move function", w.moveFunction},
		{"rename function", w.renameFunction}, {"rename file", w.renameFile}, {"split file", w.splitFile},
		{"duplicate line", w.duplicate}, {"copy line", w.copyLine}, {"fix here, break there", w.transplant},
		{"break untouched line", w.breakUntouched},
	}
	f := w.files[w.r.IntN(len(w.files))]
	var targets []int
	for i, line := range f.rows {
		if line.finding != nil {
			targets = append(targets, i)
		}
	}
	if len(targets) > 0 {
		e, at := edits[w.r.IntN(len(edits))], targets[w.r.IntN(len(targets))]
		e.do(f, at)
		w.log = append(w.log, fmt.Sprintf("%s %s:%d;", e.name, f.path, at+1))
	}
}

// function returns the bounds of the function around a row.
func (f *sourceFile) function(at int) (start, end int, ok bool) {
	for start = at; start > 0 && !strings.HasPrefix(f.rows[start].text, "func "); start-- {
		if start < at && f.rows[start].text == "}" {
			return 0, 0, false
		}
	}
	for end = start; end < len(f.rows) && f.rows[end].text != "}"; {
		end++
	}
	header := f.rows[start].text
	return start, end + 1, end < len(f.rows) && strings.HasPrefix(header, "func ") && strings.HasSuffix(header, "{")
}

// gap returns a random place between two declarations.
func (w *world) gap(f *sourceFile) int {
	gaps := []int{len(f.rows)}
	for i, line := range f.rows {
		if line.text == "}" {
			gaps = append(gaps, i+1)
		}
	}
	return gaps[w.r.IntN(len(gaps))]
}

// elsewhere returns a place inside a function that is not the row's own.
func (w *world) elsewhere(from row) (f *sourceFile, at int, ok bool) {
	for range 20 {
		if f = w.files[w.r.IntN(len(w.files))]; len(f.rows) == 0 {
			continue
		}
		at = w.r.IntN(len(f.rows))
		if start, _, ok := f.function(at); ok && at > start && f.rows[start].origin != from.origin && f.rows[at].origin != from.origin {
			return f, at, true
		}
	}
	return nil, 0, false
}

// scar claims the lines around a row, and reports whether they were free.
func (f *sourceFile) scar(at int) bool {
	free := !f.rows[at].scarred
	for i := max(at-8, 0); free && i < min(at+9, len(f.rows)); i++ {
		f.rows[i].scarred = true
	}
	return free
}

func isStatement(line row) bool { return strings.HasPrefix(line.text, "\t") }

func (w *world) insert(f *sourceFile, at int) {
	from := w.r.IntN(len(w.spare))
	var rows []row
	for _, text := range w.spare[from:min(from+1+w.r.IntN(12), len(w.spare))] {
		line := row{text: "\t" + text, origin: f.rows[at].origin}
		if isCode(text) && w.r.IntN(3) == 0 {
			line.finding = w.plant()
		}
		rows = append(rows, line)
	}
	f.rows = slices.Insert(f.rows, at+w.r.IntN(2), rows...)
}

func (w *world) remove(f *sourceFile, at int) {
	if !f.scar(at) {
		return
	}
	start := max(at-w.r.IntN(4), 0)
	end := start
	for most := start + 1 + w.r.IntN(6); end < min(most, len(f.rows)) && isStatement(f.rows[end]); {
		end++
	}
	f.rows = slices.Delete(f.rows, start, end)
}

func (w *world) reindent(f *sourceFile, at int) {
	start, end, ok := f.function(at)
	if !ok {
		return
	}
	for i := start + 1; i < end-1; i++ {
		f.rows[i].text = "\t" + strings.ReplaceAll(f.rows[i].text, " = ", "=")
	}
	origin := f.rows[start].origin
	f.rows = slices.Insert(f.rows, end-1, row{text: "\t}", origin: origin})
	f.rows = slices.Insert(f.rows, start+1, row{text: "\tif enabled {", origin: origin})
}

// splitLine puts each argument on its own line, and the finding on any of them.
func (w *world) splitLine(f *sourceFile, at int) {
	line := f.rows[at]
	var rows []row
	for n, piece := range strings.SplitAfter(strings.Replace(line.text, "(", "(\x00", 1), ", ") {
		for m, text := range strings.Split(piece, "\x00") {
			rows = append(rows, row{text: strings.Repeat("\t\t", min(n+m, 1)) + text, origin: line.origin, piece: true})
		}
	}
	on := w.r.IntN(len(rows))
	if !isCode(rows[on].text) {
		on = 0
	}
	rows[on].finding = line.finding
	f.rows = slices.Replace(f.rows, at, at+1, rows...)
}

func (w *world) joinLines(f *sourceFile, at int) {
	if next := at + 1; next < len(f.rows) && isStatement(f.rows[next]) && f.rows[next].finding == nil {
		f.rows[at].text += " " + strings.TrimSpace(f.rows[next].text)
		f.rows = slices.Delete(f.rows, next, next+1)
	}
}

// editInPlace renames a word of the line, or adds to it.
func (w *world) editInPlace(f *sourceFile, at int) {
	line := &f.rows[at]
	words := strings.FieldsFunc(line.text, func(r rune) bool { return strings.ContainsRune(" \t(){}[].,:=!*&<>+-\"", r) })
	if word := words[w.r.IntN(len(words))]; len(words) > 1 && !token.IsKeyword(word) && w.r.IntN(3) > 0 {
		line.text = strings.Replace(line.text, word, word+"2", 1)
	} else if isStatement(*line) {
		line.text += " // reviewed"
	}
}

func (w *world) moveFunction(f *sourceFile, at int) {
	if start, end, ok := f.function(at); ok {
		rows := slices.Clone(f.rows[start:end])
		f.rows = slices.Delete(f.rows, start, end)
		to := w.files[w.r.IntN(len(w.files))]
		to.rows = slices.Insert(to.rows, w.gap(to), rows...)
	}
}

func (w *world) renameFunction(f *sourceFile, at int) {
	if start, _, ok := f.function(at); ok {
		header := &f.rows[start].text
		if open := strings.IndexAny((*header)[len("func ("):], "(["); open >= 0 {
			*header = (*header)[:len("func (")+open] + "Renamed" + (*header)[len("func (")+open:]
		}
	}
}

func (w *world) renameFile(f *sourceFile, _ int) { f.path = "x" + f.path }

func (w *world) splitFile(f *sourceFile, _ int) {
	at := w.gap(f)
	part := &sourceFile{path: fmt.Sprintf("part%d.go", len(w.files)), rows: append([]row{{text: "package p"}, {}}, f.rows[at:]...)}
	f.rows, w.files = f.rows[:at], append(w.files, part)
}

func (w *world) duplicate(f *sourceFile, at int) {
	if line := f.rows[at]; isStatement(line) && f.scar(at) {
		line.finding, line.scarred = &planted{message: line.finding.message, twin: line.finding}, true
		f.rows = slices.Insert(f.rows, at+1, line)
	}
}

// copyLine makes the same mistake, to the letter, in another function.
func (w *world) copyLine(f *sourceFile, at int) { w.copyOf(f.rows[at]) }

func (w *world) copyOf(line row) {
	if to, at, ok := w.elsewhere(line); ok && isStatement(line) && to.scar(at) {
		line.finding, line.scarred = &planted{message: line.finding.message}, true
		to.rows = slices.Insert(to.rows, at, line)
	}
}

// transplant fixes a finding and makes an equal one in another function.
func (w *world) transplant(f *sourceFile, at int) {
	if line := f.rows[at]; isStatement(line) && f.scar(at) {
		f.rows = slices.Delete(f.rows, at, at+1)
		w.copyOf(line)
	}
}

// breakUntouched stands for an edit elsewhere that fixes one line and breaks
// its neighbour in the same way, touching neither.
func (w *world) breakUntouched(f *sourceFile, at int) {
	if near := at + 1 + w.r.IntN(5); near < len(f.rows) && !f.rows[near].piece && f.rows[near].finding == nil && isCode(f.rows[near].text) && f.scar(at) {
		f.rows[near].finding, f.rows[at].finding = &planted{message: f.rows[at].finding.message}, nil
	}
}
