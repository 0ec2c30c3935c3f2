package jvm

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
)

var sources = []string{".java", ".kt", ".groovy", ".scala"}

// isSample reports a build file that is no build of the repository's own, such
// as one that a plugin's tests run.
func isSample(t *language.Tree, file string) bool {
	return text.ContainsAny("/"+file, "/src/it/", "/src/test/", "/src/main/", "/target/") || t.IsForeign(file)
}

// mentioned returns the projects that a text in a build file may stand for: as
// coordinates, "group:name:version", or as a path into another project.
func mentioned(text string, projects []language.Project) (needs []language.Need) {
	if strings.Contains(text, "://") {
		return nil
	}
	if parts := strings.Split(text, ":"); len(parts) > 1 && parts[0] != "" {
		needs = append(needs, language.Need{Name: parts[1]})
	}
	segments := strings.Split(text, "/")
	if len(segments) == 1 || segments[0] == "src" || segments[0] == "**" {
		return needs
	}
	for _, p := range projects {
		if p.Dir != "." && slices.Contains(segments, path.Base(p.Dir)) {
			needs = append(needs, language.Need{Dir: p.Dir})
		}
	}
	return needs
}
