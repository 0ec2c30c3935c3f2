package guard

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// widenedTypes reports functions whose types now promise less.
func widenedTypes(e edit) []diag.Diagnostic {
	if !e.after.edited || e.after.lang == nil || e.before.lang == nil || e.after.lang.signatures == nil {
		return nil
	}
	before, after := headers(e.before), headers(e.after)
	olds := map[string][]string{} // overloads share a name
	for _, text := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[text]; !kept {
			key := e.before.file().Declaration(before[text]) + "\x00" + beforeParameters(text)
			olds[key] = append(olds[key], text)
		}
	}
	var found []diag.Diagnostic
	for text, at := range after {
		if _, isOld := before[text]; isOld || len(olds) == 0 {
			continue
		}
		name := e.after.file().Declaration(at)
		overloads := olds[name+"\x00"+beforeParameters(text)]
		if overloads != nil && widens(e.after.lang.signatures, nearest(overloads, text), text) {
			place := finding.Place{File: e.Path, Line: e.after.file().Line(at)}
			what := "the signature of " + language.Quote(name) + " now promises less"
			found = append(found, place.Soft(finding.WidenedType, what))
		}
	}
	return found
}

// nearest returns the old signature that has the most words in common with a new one.
func nearest(olds []string, signature string) string {
	words := lex.Words(signature)
	return slices.MaxFunc(olds[:min(len(olds), maxCandidates)], func(a, b string) int {
		return cmp.Compare(suite.Likeness(lex.Words(a), words), suite.Likeness(lex.Words(b), words))
	})
}

func beforeParameters(header string) string { return header[:strings.IndexByte(header, '(')] }

// headers returns the lines that may start a function in the edited part of a
// file, each with the rest of its signature, and where they are.
func headers(s *source) map[string]int {
	found := map[string]int{}
	at := max(s.prefix-leadWindow*2, 0) // a signature may start some lines above the edit
	at = bytes.LastIndexByte(s.text[:at], '\n') + 1
	for line := range bytes.Lines(s.text[at:]) {
		if at > len(s.text)-s.suffix {
			break
		} else if text := headerAt(s.text[at:min(at+matchWindow, len(s.text))], line); text != nil {
			found[string(text)] = at
		}
		at += len(line)
	}
	return found
}

// headerAt returns the signature that starts on a line, or nil. The text from that line on is rest.
func headerAt(rest, line []byte) []byte {
	line, _, _ = bytes.Cut(line, []byte("// "))
	line, _, _ = bytes.Cut(line, []byte("# "))
	line = bytes.TrimSpace(line)
	if len(line) < 4 || len(line) > leadWindow {
		return nil
	}
	last := line[len(line)-1]
	switch mayDeclare := strings.IndexByte("{:>}", last) >= 0 || bytes.HasPrefix(line, []byte("export ")); {
	case last == '(' && !bytes.ContainsAny(line, ".\""):
		// The parameters take lines of their own, up to a ")" that is indented as this line is.
		indent := rest[:len(rest)-len(bytes.TrimLeft(rest, " \t"))]
		if end := bytes.Index(rest, []byte("\n"+string(indent)+")")); end > 0 {
			if n := bytes.IndexByte(rest[end+1:], '\n'); n > 0 && bytes.ContainsAny(rest[end:end+1+n], "{:") {
				return bytes.TrimSpace(rest[:end+1+n])
			}
		}
	case mayDeclare && bytes.IndexByte(line, '(') > 0:
		if !bytes.HasPrefix(line, []byte("if ")) && !bytes.HasPrefix(line, []byte("for ")) && line[0] != '}' {
			return line
		}
	}
	return nil
}

// widens reports whether a signature with the same parameters has fewer types or
// more that say nothing, or has a result that may now hold less.
func widens(types *language.Signatures, before, after string) bool {
	gains := func(was, now string, parts ...string) bool {
		return slices.ContainsFunc(parts, func(s string) bool { return strings.Count(now, s) > strings.Count(was, s) })
	}
	isLooser := slices.ContainsFunc(types.Loose, func(word string) bool {
		return gains(before, after, word) && slices.Contains(lex.Words(after), word)
	})
	was, now := before[strings.LastIndexByte(before, ')')+1:], after[strings.LastIndexByte(after, ')')+1:]
	keepsResult := !slices.ContainsFunc(lex.Words(was), func(word string) bool { return !strings.Contains(now, word) })
	hasSameArity := strings.Count(before, ",") == strings.Count(after, ",")
	losesTypes := hasSameArity && (isLooser || gains(after, before, ": ", "->"))
	return losesTypes || keepsResult && gains(was, now, types.Optional...)
}
