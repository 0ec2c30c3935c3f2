package parser

import (
	"errors"
	"strings"
)

var errForeign = errors.New("the output is not in the parser's format")

// isBanner reports whether a line is blank, or is what a package manager or
// make prints around the command that it runs.
func isBanner(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line == "Done" || hasAnyPrefix(line,
		"> ", "$ ", "+ ", "Scope: ", "Done in ", "yarn run v", "yarn exec v", "yarn workspace v",
		"npm warn ", "npm WARN ", "npm notice", "WARN", "[WARN]", "ELIFECYCLE", "[ELIFECYCLE]",
		"make: ", "make[", "go: downloading ", "go: warning: ", "Already up to date", "Lockfile is up to date")
}

// onlyBanners returns errForeign unless output has nothing to say. It guards
// the formats in which a clean run prints nothing.
func onlyBanners(output []byte) error {
	for line := range lines(plain(output)) {
		if !isBanner(line) {
			return errForeign
		}
	}
	return nil
}
