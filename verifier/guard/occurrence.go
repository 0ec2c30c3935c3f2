package guard

import (
	"bytes"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// targetWindow is how much of a line stands for the code that an occurrence covers.
// Minified code has no lines to speak of.
const targetWindow = 160

// An extent is how much a directive silences.
type extent int

const (
	oneLine extent = iota
	declaration
	container
	wholeFile
)

// An occurrence is one use of a directive.
type occurrence struct {
	*pattern
	in       *source
	at, end  int      // the match
	from, to int      // the whole comment, or the match with its lead
	quoted   int      // where a message starts to quote code
	codes    []string // the rules that it silences, sorted; nil for all

	// These are set by resolve.
	newPath     string // the file's path after the change
	start, stop int    // the code that it covers, or the first line of that
	target      string // the same code, without white space
	extent      extent

	wordSet []string // the words of that code, once they are needed
	paired  bool
}

// resolve works out what the occurrence covers.
func (o *occurrence) resolve(newPath string) {
	f := o.in.file()
	o.newPath = newPath
	o.start, o.stop = lineAround(f.Code, o.from, o.to)
	startsLine := len(bytes.TrimSpace(f.Code[o.start:o.from])) == 0
	inEmptyBraces := !o.InCode && f.Text(o.start, o.stop) == "{}"
	alone := startsLine && (!o.InCode || o.Attaches) || inEmptyBraces
	if alone {
		o.start, o.stop = nextStatement(f, o)
	}
	o.target = f.Text(o.start, o.stop)
	o.extent = o.extentFrom(f, alone)
	if o.extent == wholeFile {
		o.target = ""
	}
}

func lineAround(code []byte, from, to int) (start, stop int) {
	start = max(from-targetWindow, 0)
	start += bytes.LastIndexByte(code[start:from], '\n') + 1
	stop = min(to+targetWindow, len(code))
	if n := bytes.IndexByte(code[to:stop], '\n'); n >= 0 {
		stop = to + n
	}
	return start, stop
}

// nextStatement returns the first line after an occurrence that is not an annotation.
func nextStatement(f *lex.File, o *occurrence) (start, stop int) {
	stop = o.to
	for range 16 {
		rest := f.Code[stop:min(stop+matchWindow, len(f.Code))]
		start = stop + len(rest) - len(bytes.TrimLeft(rest, " \t\r\n)]}"))
		_, stop = lineAround(f.Code, start, start)
		if line := f.Code[start:stop]; !bytes.HasPrefix(line, []byte("#[")) && !bytes.HasPrefix(line, []byte("@")) {
			break
		}
	}
	return start, stop
}

func (o *occurrence) extentFrom(f *lex.File, alone bool) extent {
	header := bytes.TrimSpace(f.Code[o.start:o.stop])
	isAtTop := o.FileAtTop && alone && o.from < matchWindow && f.SkipSpace(0) >= o.from
	switch {
	case o.OnItsOwn && !alone:
		return oneLine
	case o.Until != "" && bytes.Contains(f.Src[o.to:min(o.to+16*matchWindow, len(f.Src))], []byte(o.Until)):
		return container
	case o.WholeFile, o.Until != "", isAtTop, o.FileAtTop && bytes.HasPrefix(header, []byte("package ")):
		return wholeFile
	case o.OnItsOwn && o.from > 0 && f.Src[o.from-1] == '\n':
		return wholeFile
	case o.OnItsOwn:
		return declaration
	case !o.Attaches || !alone:
		return oneLine
	case lex.IsContainer(header):
		return container
	case lex.IsFunction(header):
		return declaration
	}
	return oneLine
}

// subsumedBy reports whether o silences nothing that old did not.
func (o *occurrence) subsumedBy(old *occurrence) bool {
	return o.extent <= old.extent && (old.codes == nil || o.codes != nil && suite.Subset(o.codes, old.codes))
}

func (o *occurrence) identity() string {
	return o.Rule + "\x00" + strings.Join(o.codes, ",") + "\x00" + string(rune(o.extent)) + o.target
}

func (o *occurrence) words() []string {
	if o.wordSet == nil {
		o.wordSet = lex.Words(o.in.uncommented(o.start, o.stop, true))
	}
	return o.wordSet
}

// rewraps reports whether one occurrence's line is a part of the other's, as when a
// formatter splits or joins a statement.
func (o *occurrence) rewraps(old *occurrence) bool {
	short, long := strings.TrimRight(o.target, ",("), strings.TrimRight(old.target, ",(")
	if len(short) > len(long) {
		short, long = long, short
	}
	return len(short) > 3 && strings.Contains(long, short)
}

func (o *occurrence) declaration() string { return o.in.file().Declaration(o.from) }

func (o *occurrence) place() finding.Place {
	return finding.Place{File: o.in.path, Line: o.in.file().Line(o.end - 1)}
}

// shown returns the occurrence as a message quotes it: without any reason that its
// author gave, which is no waiver and must not alter the fingerprint.
func (o *occurrence) shown() string {
	text := o.in.text
	if !o.InCode {
		return language.Quote(strings.TrimLeft(string(text[o.at:o.end]), "#/* \t\r\n"))
	}
	from, end := o.quoted, o.end
	if end < len(text) && text[end] == ']' && bytes.IndexByte(text[from:end], '[') >= 0 {
		end++
	}
	return language.Quote(strings.TrimLeft(string(text[from:end]), ")]};\"'`"))
}
