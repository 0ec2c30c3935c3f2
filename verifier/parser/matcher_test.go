package parser

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireSameMatch(t *testing.T, pattern, line string) {
	re, err := regexp.Compile(pattern)
	if err != nil || strings.Contains(line, "\n") {
		return
	}
	require.Equal(t, re.FindStringSubmatchIndex(line), newMatcher(re, compileSimple(pattern)).find(line), "%q on %q", pattern, line)
}

func TestMatcherAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var pattern func(depth int) string
	pattern = func(depth int) string {
		var b strings.Builder
		for range 1 + random.IntN(3) {
			if depth > 0 && random.IntN(3) == 0 {
				b.WriteString(pick("(", "(?:") + pattern(depth-1) + pick("", "|", "|"+pattern(depth-1)) + ")" + pick("", "", "?", "??", "*"))
			} else {
				b.WriteString(pick("a", "ab", ":", ".", "[^:]", `\d`, `\S`, "é", "(?i:a)", "(?i:ab)", "(?i:\u212a)", `(?:\b)`) + pick("", "", "+", "*", "?", "+?", "*?", "{2}", "{1,2}?"))
			}
		}
		return b.String()
	}
	simple := 0
	for range 4000 {
		p := pick("", "^") + pattern(2) + pick("", "$")
		if compileSimple(p) != nil {
			simple++
		}
		for range 5 {
			var line strings.Builder
			for range random.IntN(10) {
				line.WriteString(pick("a", "a", "b", "A", ":", ":", "1", " ", "ab", "12", "é", "k", "B"))
			}
			requireSameMatch(t, p, line.String())
		}
	}
	require.Greater(t, simple, 1000, "most patterns should take the fast path")
}

func TestMatcherGivesUpOnCostlyBacktracking(t *testing.T) {
	requireSameMatch(t, `^(.*)a(.*)a(.*)a(.*)a(.*)b$`, strings.Repeat("a", 20_000))
}

func FuzzMatcher(f *testing.F) {
	f.Add(`^(?P<file>[^:]+):(?P<line>\d+):(?:(\d+):)? (error|warning): (.*?)(?: \[(\S+)\])?$`, "a.c:1:2: error: no [rule]")
	f.Add(`(a|ab)(c|bcd)?x*`, "zabcd")
	f.Fuzz(requireSameMatch)
}
