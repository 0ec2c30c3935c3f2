package parser

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

const byteOrderMark = "\xef\xbb\xbf"

// plain returns output as text without colour. Findings share this one copy.
func plain(output []byte) string {
	return text.StripEscapes(strings.TrimPrefix(string(output), byteOrderMark))
}

// lines yields each line of s without its ending, however long it is.
func lines(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		strings.Lines(s)(func(line string) bool { return yield(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) })
	}
}

func cutLine(s string) (line, rest string) {
	line, rest, _ = strings.Cut(s, "\n")
	return strings.TrimSuffix(line, "\r"), rest
}

// cutIndented splits s after its leading indented lines.
func cutIndented(s string) (indented, rest string) {
	rest = s
	for isIndented(rest) {
		_, rest = cutLine(rest)
	}
	return s[:len(s)-len(rest)], rest
}

func isIndented(s string) bool { return s != "" && (s[0] == ' ' || s[0] == '\t') }

// cutNumber reads the decimal number at the start of s.
func cutNumber(s string) (n int, rest string, ok bool) {
	const mostDigits = 9
	i := 0
	for ; i < len(s) && i < mostDigits && isDigit(s[i]); i++ {
		n = n*10 + int(s[i]-'0')
	}
	return n, s[i:], i > 0
}

// number is [cutNumber] where 0 will do for a number that is missing.
func number(s string) int {
	n, _, _ := cutNumber(s)
	return n
}

// sumMatches adds up the numbers that a pattern's first group finds in s.
func sumMatches(pattern *regexp.Regexp, s string) (sum int) {
	for _, match := range pattern.FindAllStringSubmatch(s, -1) {
		sum += number(match[1])
	}
	return sum
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
