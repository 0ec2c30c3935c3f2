package settings

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// filteredOut returns a pattern by which a script newly drops source from a
// list of files or packages, as in "go test $(go list ./... | grep -v slow)".
func filteredOut(t *tree, d *difference) string {
	added := without(listFilters(d.after), listFilters(d.before))
	for _, pattern := range added[:min(len(added), maxPatterns)] {
		part := strings.Trim(pattern, `%*^$./\`)
		drops := func(file string) bool {
			return !t.languages.LooksGenerated(file) &&
				(strings.Contains(file, part) || strings.HasSuffix(part, "/"+path.Dir(file)))
		}
		if part != "" && !t.isOutput(part) && slices.ContainsFunc(t.sources(), drops) {
			return pattern
		}
	}
	return ""
}

// listFilters returns the patterns that scripts take out of lists of paths.
// A filter on a tool's output is not among them.
func listFilters(scripts []string) []string {
	source := strings.Join(scripts, "\n")
	if !text.ContainsAny(source, "grep", "filter-out", "find ") {
		return nil
	}
	listing := regexp.MustCompile(`(?:\b(?:list|ls-files|ls|find)\s|\(filter-out\s)[^\n;&]*`)
	filter := regexp.MustCompile(`(?:grep(?:\s+-\w+)*\s+-\w*v\w*(?:\s+-\w+)*|` +
		`(?:-not|!)\s+-(?:path|name)|filter-out)\s+('[^']*'|"[^"]*"|[^\s),|]+)`)
	isBreak := func(r rune) bool { return strings.ContainsRune(`'"()|`, r) }
	var patterns []string
	for _, list := range listing.FindAllString(strings.ReplaceAll(source, "\\\n", " "), -1) {
		for _, match := range filter.FindAllStringSubmatch(list, -1) {
			patterns = append(patterns, strings.FieldsFunc(match[1], isBreak)...)
		}
	}
	return patterns
}
