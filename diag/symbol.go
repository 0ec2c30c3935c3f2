package diag

import (
	"iter"
	"strings"
)

// maxSymbolText bounds the text in which symbols are sought.
const maxSymbolText = 400

// symbolsIn yields the words of a message that are code rather than English:
// those that are quoted, qualified, called or oddly capitalised, or that follow
// a phrase by which Go's compiler names a symbol.
func symbolsIn(message string) iter.Seq[string] {
	message = message[:min(len(message), maxSymbolText)]
	return func(yield func(string) bool) {
		for word, rest := nextWord(message); word != ""; word, rest = nextWord(rest) {
			before := message[:len(message)-len(rest)-len(word)]
			if !isDigit(word[0]) && isCode(before, word, rest) && !yield(word) {
				return
			}
		}
	}
}

func isCode(before, word, after string) bool {
	last := lastByte(before)
	switch {
	case isQuote(last) && !isWord(lastByte(before[:len(before)-1])), // not the t of "don't"
		last == '.' || last == '/' || strings.HasSuffix(before, "::"),
		fits(after, "(") || fits(after, "::") || len(after) > 1 && after[0] == '.' && isWord(after[1]),
		strings.Contains(word, "_"),
		strings.HasSuffix(before, "undefined: ") || strings.HasSuffix(before, "call to ") || strings.HasSuffix(before, "argument to "),
		fits(after, " returns ") || fits(after, " redeclared"):
		return true
	}
	if before == "" || strings.HasSuffix(before, ". ") {
		word = word[1:] // the capital that starts a sentence
	}
	return strings.ContainsFunc(word, func(r rune) bool { return r >= 'A' && r <= 'Z' })
}

// missingName returns the name that a resolution error is about.
func missingName(message string) string {
	if _, name, ok := strings.Cut(message, "undefined: "); ok {
		return lastWord(name[:span(name, func(c byte) bool { return isWord(c) || c == '.' })])
	}
	for _, phrase := range [...]string{"exported member", "has no attribute", "has no field or method"} {
		if _, rest, ok := strings.Cut(message, phrase); ok {
			name, _ := nextWord(strings.TrimPrefix(rest, " named"))
			return name
		}
	}
	if at := strings.IndexAny(message, "'\"`"); at >= 0 {
		if name, _, ok := strings.Cut(message[at+1:], message[at:at+1]); ok && !strings.Contains(name, " ") {
			return name
		}
	}
	return ""
}

// callsIn yields the names that a source line calls, or builds a value of.
func callsIn(source string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word, rest := nextWord(source); word != ""; word, rest = nextWord(rest) {
			if rest != "" && strings.IndexByte("({<", rest[0]) >= 0 && !yield(word) {
				return
			}
		}
	}
}
