// Package noise removes from a tool's text what differs between two runs of one failure.
package noise

import (
	"strings"

	"github.com/stairwell/stairwell/diag/internal/scan"
)

// mark stands for each part of a text that differs between two runs of the
// same failure.
const mark = '#'

// These bound each look ahead, which keeps a megabyte of base64 or of dotted
// numbers from costing its square.
const (
	maxDuration = 40
	maxTempPath = 300
)

// A Normaliser rewrites a tool's text so that equal failures read the same.
// Every fingerprint depends on it: to change what it does is to change
// fingerprintVersion.
//
// It is written by hand because it runs on every finding and on all of an
// opaque run's output, where regular expressions would take most of the time.
type Normaliser struct {
	KeepPositions bool
}

// AppendTo appends s with its noise replaced and its white space collapsed.
func (n Normaliser) AppendTo(dst []byte, s string) []byte {
	start := len(dst)
	for i := 0; i < len(s); {
		c, length := s[i], 0
		switch {
		case scan.IsSpace(c):
			if i++; len(dst) > start && i < len(s) && !scan.IsSpace(s[i]) {
				dst = append(dst, ' ')
			}
			continue
		case scan.IsWord(c):
			word := scan.Span(s[i:], scan.IsWord)
			if length = n.noiseAt(s[:i], s[i:], word); length == 0 {
				dst = append(dst, s[i:i+word]...)
				i += word
				continue
			}
		case c == '/' && startsPath(s[:i]):
			var kept string
			if length, kept = tempPath(s[i:]); length > 0 {
				dst = append(append(dst, mark), kept...)
				i += length
				continue
			}
		case c == '(' && strings.HasPrefix(s[i:], "(cached)"): // go test prints it in place of a time
			length = len("(cached)")
		}
		if length > 0 {
			c = mark
		}
		dst = append(dst, c)
		i += max(length, 1)
	}
	return dst
}

// noiseAt measures the noise at the start of s, whose first word has the given
// length.
func (n Normaliser) noiseAt(before, s string, word int) int {
	if uuid := "########-####-####-####-############"; word == 8 && scan.Fits(s, uuid) {
		return len(uuid)
	}
	if word >= 6 && strings.HasSuffix(before, "@") && scan.Span(s, scan.IsHex) == word { // a JVM identity hash
		return word
	}
	if !scan.IsDigit(s[0]) {
		return 0
	}
	if strings.HasPrefix(s, "0x") {
		return address(before, s[:word])
	}
	if length := position(before, s); length > 0 && !n.KeepPositions {
		return length
	}
	if length := max(timestamp(s), duration(s)); length > 0 {
		// A test's got and want are what tell its failures apart, unless the
		// fraction of a second shows that they came from a clock.
		if IsCompared(before) && !hasFraction(s[:length]) {
			return 0
		}
		return length
	}
	return serial(before, s)
}

// address measures a hexadecimal number, unless it is more likely a value.
func address(before, number string) int {
	digits := len(number) - len("0x")
	offset := strings.HasSuffix(before, " +") || strings.HasSuffix(before, "pc=")
	if isPointer := digits >= 9 && digits <= 12; offset || isPointer || digits >= 6 && !IsCompared(before) {
		return len(number)
	}
	return 0
}

// position measures the numbers in "a.go:3:7", "a.ts(3,7)" and "lines 3-5".
func position(before, s string) int {
	separators := ":-"
	switch last := scan.LastByte(before); {
	case last == ':' && endsInFileName(before[:len(before)-1]):
	case last == '(' && endsInFileName(before[:len(before)-1]):
		// Without its column, this cannot be told from the call in "x.get(3)".
		if n := scan.Span(s, scan.IsDigit); !scan.Fits(s[n:], ",9") {
			return 0
		}
		separators = ","
	case last == ' ' && scan.OneOf(scan.LastWord(before), "line", "lines", "column", "col"):
	default:
		return 0
	}
	n := scan.Span(s, scan.IsDigit)
	for n+1 < len(s) && strings.IndexByte(separators, s[n]) >= 0 && scan.IsDigit(s[n+1]) {
		n += 1 + scan.Span(s[n+1:], scan.IsDigit)
	}
	return n
}

func endsInFileName(s string) bool {
	ext := scan.SpanBack(s, scan.IsWord)
	return ext > 0 && ext <= 6 && scan.LastByte(s[:len(s)-ext]) == '.' && !scan.IsDigit(s[len(s)-ext])
}

// timestamp measures a time of day, with its date if it has one.
func timestamp(s string) int {
	n := 0
	if (scan.Fits(s, "9999-99-99") || scan.Fits(s, "9999/99/99")) && (scan.Fits(s[10:], "T") || scan.Fits(s[10:], " ")) {
		n = 11
	}
	if !scan.Fits(s[n:], "99:99:99") {
		return 0
	}
	n += 8
	if scan.Fits(s[n:], ".9") || scan.Fits(s[n:], ",999") {
		n += 1 + scan.Span(s[n+1:], scan.IsDigit)
	}
	return n
}

// duration measures "1.5s", "12 ms" and "1m 3s".
func duration(s string) int {
	s = s[:min(len(s), maxDuration)]
	end := 0
	for at := 0; at < len(s) && scan.IsDigit(s[at]); {
		at += scan.Span(s[at:], func(c byte) bool { return scan.IsDigit(c) || c == '.' })
		spaced := scan.Fits(s[at:], " ")
		if spaced {
			at++
		}
		unit := s[at : at+scan.Span(s[at:], scan.IsLetter)]
		at += len(unit)
		switch unit {
		case "ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "second", "seconds", "milliseconds", "min", "minutes":
			end = at
		case "h", "m": // metres, unless seconds follow
		default:
			return end
		}
		if scan.Fits(s[at:], " 9") {
			at++
		}
	}
	return end
}

func hasFraction(s string) bool {
	_, fraction, _ := strings.Cut(s, ".")
	return strings.Trim(fraction[:scan.Span(fraction, scan.IsDigit)], "0") != ""
}

// serial measures a number that names a process, a thread, a random seed
// or a port that the system picked.
func serial(before, s string) int {
	n := scan.Span(s, scan.IsDigit)
	switch word := scan.LastWord(before); {
	case strings.HasSuffix(before, " m=+"): // Go's monotonic clock
		return scan.Span(s, func(c byte) bool { return scan.IsDigit(c) || c == '.' })
	case scan.OneOf(word, "pid", "ppid", "tid", "process", "goroutine", "thread", "seed", "shuffle"),
		strings.HasSuffix(before, "(node:"),
		strings.HasSuffix(before, "==") && scan.Fits(s[n:], "=="),          // a sanitiser's prefix
		strings.HasSuffix(before, "' (") && scan.Fits(s[n:], ") panicked"), // a Rust thread
		n == 5 && (word == "port" || word == "localhost" || endsInHost(before)):
		return n
	}
	return 0
}

func endsInHost(s string) bool {
	return strings.HasSuffix(s, "127.0.0.1:") || strings.HasSuffix(s, "0.0.0.0:") || strings.HasSuffix(s, "]:")
}

// IsCompared reports whether what follows is one side of a failed comparison.
func IsCompared(before string) bool {
	return strings.HasSuffix(before, ") = ") ||
		scan.OneOf(scan.LastWord(before), "got", "want", "wanted", "have", "expected", "actual", "received",
			"left", "right", "be", "equal")
}

// startsPath reports whether a slash after the given text begins a path.
func startsPath(before string) bool {
	last := scan.LastByte(before)
	inName := scan.IsWord(last) || last == '.' || last == '-'
	return !inName && (last != '/' || strings.HasSuffix(before, "file://"))
}

// tempPath measures an absolute path that leads through a temporary directory.
// It also returns the file's name, if that does not look random.
func tempPath(s string) (length int, name string) {
	inPath := func(c byte) bool { return scan.IsWord(c) || strings.IndexByte("/.-+@#=", c) >= 0 }
	path := s[:scan.Span(s[:min(len(s), maxTempPath)], inPath)]
	for _, dir := range [...]string{"/tmp/", "/temp/", "/_temp/", "/Temp/", "/var/folders/", "/dev/shm/", "/go-build", "/pytest-of-", "/Test"} {
		_, rest, found := strings.Cut(path, dir)
		if !found || dir == "/Test" && !strings.Contains(rest, "/00") { // testing.T.TempDir numbers its directories
			continue
		}
		if at := strings.LastIndexByte(rest, '/'); at >= 0 {
			name = rest[at:]
		}
		if strings.ContainsAny(name, "0123456789") || strings.Contains(name, "tmp") || !strings.Contains(name, ".") {
			name = ""
		}
		// A position that follows is part of the path: without a name before
		// it, it would not be recognised.
		length = len(path)
		for scan.Fits(s[length:], ":9") {
			length += 1 + scan.Span(s[length+1:], scan.IsDigit)
		}
		return length, name
	}
	return 0, ""
}

// Relative rewrites the paths under root, a directory, to start from it.
func Relative(s, root string) string {
	if len(root) < 2 || !strings.Contains(s, root) {
		return s
	}
	var b strings.Builder
	done := 0
	for from := 0; ; {
		at := strings.Index(s[from:], root)
		if at < 0 {
			return b.String() + s[done:]
		}
		at += from
		from = at + len(root)
		rest := s[from:]
		extension := len(rest) > 1 && rest[0] == '.' && scan.IsWord(rest[1])
		sibling := extension || rest != "" && (scan.IsWord(rest[0]) || rest[0] == '-')
		if sibling || !startsPath(s[:at]) {
			continue
		}
		b.WriteString(strings.TrimSuffix(s[done:at], "file://"))
		if len(rest) > 1 && (rest[0] == '/' || rest[0] == '\\') && !scan.IsSpace(rest[1]) {
			from++
		} else {
			b.WriteByte('.')
		}
		done = from
	}
}
