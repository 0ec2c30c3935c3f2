package diag

import "strings"

// These classify bytes, not runes. Every byte of a character beyond ASCII
// counts as a letter, which keeps identifiers in any script whole.

func isDigit(c byte) bool  { return c-'0' < 10 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c >= 0x80 }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' < 5 }

// span counts the bytes of a class at the start of s.
func span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

// spanBack counts the bytes of a class at the end of s.
func spanBack(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[len(s)-1-n]) {
		n++
	}
	return n
}

func lastByte(s string) byte {
	if s == "" {
		return 0
	}
	return s[len(s)-1]
}

// lastWord returns the word that introduces whatever follows s, as in "pid=",
// "got " and `Expected: "`.
func lastWord(s string) string {
	s = s[:len(s)-spanBack(s, func(c byte) bool { return c == ' ' || c == ':' || c == '=' || c == '"' })]
	return s[len(s)-spanBack(s, isWord):]
}

// oneOf reports whether word is in the list, ignoring case.
func oneOf(word string, list ...string) bool {
	for _, w := range list {
		if len(w) == len(word) && strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}

// fits reports whether s starts with a shape, in which 9 stands for a digit
// and # for a hexadecimal one.
func fits(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if want, c := shape[i], s[i]; want != c && (want != '9' || !isDigit(c)) && (want != '#' || !isHex(c)) {
			return false
		}
	}
	return true
}

// appendSqueezed appends s without its white space.
func appendSqueezed(dst []byte, s string) []byte {
	for i := range len(s) {
		if !isSpace(s[i]) {
			dst = append(dst, s[i])
		}
	}
	return dst
}

// nextWord returns the first word of s and what follows it.
func nextWord(s string) (word, rest string) {
	s = s[span(s, func(c byte) bool { return !isWord(c) }):]
	n := span(s, isWord)
	return s[:n], s[n:]
}

// hashSqueezed is the FNV-1a hash of s without its white space. It has no
// seed, so that what is ordered by it is the same in every run.
func hashSqueezed(s string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		if c := s[i]; c > ' ' {
			h = (h ^ uint64(c)) * 1099511628211
		}
	}
	return h
}

// mix combines two hashes.
func mix(a, b uint64) uint64 { return (a^a>>29)*0x9e3779b97f4a7c15 + b }
