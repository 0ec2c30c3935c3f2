package verifier

import (
	"slices"
	"strings"
)

// GoBuild is what decides which Go files, and so which packages, a tool sees.
// An empty field stands for the go command's default.
type GoBuild struct {
	Tags     string // separated by commas
	OS, Arch string
}

// goBuild reads the settings from the command's words and environment. Without
// them, a package that only "-tags integration" reveals would never be tested.
func (c Command) goBuild() GoBuild {
	var b GoBuild
	source := strings.Join(append(slices.Clone(c.Env), c.Run), " ")
	words := strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"'\\;", r) })
	for i := 1; i < len(words); i++ {
		switch value := words[i]; words[i-1] {
		case "-tags", "--tags", "--build-tags":
			b.Tags = strings.TrimPrefix(b.Tags+","+value, ",")
		case "GOOS":
			b.OS = value
		case "GOARCH":
			b.Arch = value
		}
	}
	if strings.Contains(b.OS+b.Arch, "$") {
		b.OS, b.Arch = "", "" // only the shell will know
	}
	return b
}
