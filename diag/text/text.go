package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// LazyRegexp compiles a pattern when it is first needed, so that a run which has
// no use for it does not pay for it at start-up. It panics as [regexp.MustCompile] does.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// escape matches a terminal's escape sequence. A newline ends any, so that a stray
// escape cannot swallow the lines after it.
var escape = LazyRegexp(`\x1b(?:\[[ -?]*[@-~]?|\][^\a\x1b\n]*\a?|\\|\((?s:.)?)?`)

// StripEscapes removes terminal escape sequences from s.
func StripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escape().ReplaceAllLiteralString(s, "")
}

// Plain returns s as valid UTF-8 that cannot control a terminal. Newlines and
// tabs stay.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, StripEscapes(s))
}

// Line returns s as one [Plain] line.
func Line(s string) string { return strings.Join(strings.Fields(Plain(s)), " ") }

// Head returns the start of s in at most limit bytes, marking a cut.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit-len("…"), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

// Tail returns the last lines of output as [Plain] text, in at most about
// limit bytes.
func Tail(output []byte, limit int) string {
	if len(output) <= limit {
		return strings.TrimSpace(Plain(string(output)))
	}
	s := string(output[len(output)-limit:])
	if _, rest, ok := strings.Cut(s, "\n"); ok && strings.TrimSpace(rest) != "" {
		s = rest
	}
	return "…\n" + strings.TrimRight(Plain(s), " \t\n")
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// List joins the first few items with commas and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + " and " + strconv.Itoa(len(items)-most) + " more"
}

// ShellQuote returns s as one word of a POSIX shell command.
func ShellQuote(s string) string {
	plain := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@%+,", r))
	}
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !plain(r) }) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Inert returns s as [Plain] text in which a CI runner that reads the output
// finds no command: neither "::" at the start of a line, nor "##[" anywhere.
func Inert(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(Plain(s), "##[", "## ["), "##vso[", "## vso[")
	var b strings.Builder
	for line := range strings.Lines(s) {
		if body := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(body, "::") {
			line = line[:len(line)-len(body)] + `\` + body
		}
		b.WriteString(line)
	}
	return b.String()
}

// ContainsAny reports whether s holds any of the parts.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// HasPrefix reports whether s starts with any of the prefixes.
func HasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
