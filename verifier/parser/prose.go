package parser

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier/language/command"
)

// errOnlyProse is for text where a clean run would have printed nothing.
var errOnlyProse = fmt.Errorf("%w: it has text and no finding (a script's own messages belong on standard error)", errForeign)

// excuseProse drops errOnlyProse if the check's command accounts for the text:
// it runs the tool and echoes each of those lines, or it runs make or the like,
// whose words cannot be foreseen. Chatter, which may be nil, knows the lines
// that the tool prints when clean.
func excuseProse(r *run, output []byte, err error, chatter func(string) bool) error {
	if !errors.Is(err, errOnlyProse) {
		return err
	}
	if r.out.Exit != 0 {
		return errForeign // the text is more likely the cause than a script's message
	}
	// Any script may be a tool that has no name, and must not vouch for its own output.
	calls := slices.DeleteFunc(r.walk(), func(c call) bool { return r.tool == "" && c.Source != r.out.Command })
	delegates := anyRuns(calls, "make", "gmake", "just", "task", "mage", "turbo", "nx", "lerna", "rush", "moon",
		"tox", "nox", "poe")
	if !delegates && !runsTool(calls, r.tool) {
		return err
	}
	var echoes []string
	for _, c := range calls {
		echoes = append(echoes, c.echoes()...)
	}
	for line := range lines(plain(output)) {
		bare := strings.TrimSpace(strings.NewReplacer(`"`, "", "'", "").Replace(line)) // as a call's words are
		echoed := slices.ContainsFunc(echoes, func(pattern string) bool { return glob.MatchName(pattern, bare) })
		isExpected := isBanner(line) || chatter != nil && chatter(line)
		if !isExpected && (mayBeFinding(line) || !echoed && !delegates) {
			return err
		}
	}
	return nil
}

// mayBeFinding reports whether a line could be a finding in some other format.
func mayBeFinding(line string) bool {
	_, isGNU := parseGNULine(line)
	_, isTSC := parseTSCLine(line)
	return isGNU || isTSC || text.HasPrefix(line, "{", "[{", "<") || line == "["
}

func runsTool(calls []call, tool string) bool {
	if tool != "" {
		return anyRuns(calls, tool) || tool == "tsc" && anyRuns(calls, "vue-tsc", "tsgo")
	}
	return anyRuns(calls, "node", "python", "python3", "sh", "bash", "go", "npm", "npx", "pnpm", "yarn", "uv") ||
		slices.ContainsFunc(calls, func(c call) bool { return c.isInlineShell() || strings.Contains(c.Args[0], "/") })
}

var (
	printfVerb = text.LazyRegexp(`%[-\d.]*[a-z]`)
	colourCode = text.LazyRegexp(`\\(033|e|x1b)\[[\d;]*m`)

	// expansion matches what only a run could tell: a substitution, a variable or a placeholder.
	expansion = text.LazyRegexp("`.*`|" + `\$\(.*\)|\$\{.*?\}|\$(?:\w+|[*@#?$!])|\{\w+\}`)
)

// echoes returns a pattern for each line that the call writes, if it is echo or printf.
func (c call) echoes() (patterns []string) {
	args := slices.DeleteFunc(slices.Clone(c.Args[1:]), command.Names("-e -n --").Match)
	printed := strings.Join(args, " ")
	if c.Args[0] == "printf" && len(args) > 0 {
		printed = printfVerb().ReplaceAllStringFunc(args[0], func(string) string {
			args = append(args[1:], "")
			return args[0]
		})
	} else if c.Args[0] != "echo" {
		return nil
	}
	printed = expansion().ReplaceAllString(colourCode().ReplaceAllString(printed, ""), "\x00")
	for line := range lines(strings.NewReplacer(`\n`, "\n", "*", `\*`).Replace(printed)) {
		// With no words of its own, a pattern would match whatever a tool prints.
		if strings.Trim(line, "\x00 \t") != "" {
			patterns = append(patterns, strings.ReplaceAll(strings.TrimSpace(line), "\x00", "*"))
		}
	}
	return patterns
}
