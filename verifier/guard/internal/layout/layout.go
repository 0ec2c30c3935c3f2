// Package layout tells a file's role from its path, by the conventions of the
// tools that read it.
package layout

import (
	"path"
	"slices"
	"strings"
)

// Under reports whether any directory above the file has one of the names.
func Under(file string, names ...string) bool {
	for dir := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(names, dir) {
			return true
		}
	}
	return false
}

func hasExt(file string, exts ...string) bool { return slices.Contains(exts, path.Ext(file)) }

// Stem returns a file's name without its directory and extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func endsWith(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// IsTypeScript reports whether the file is TypeScript.
func IsTypeScript(file string) bool { return hasExt(file, ".ts", ".tsx", ".mts", ".cts") }

// IsScript reports whether the file is TypeScript or JavaScript.
func IsScript(file string) bool {
	return IsTypeScript(file) || hasExt(file, ".js", ".jsx", ".mjs", ".cjs")
}

// IsFixture reports whether the file is data for a test, whatever it looks like.
func IsFixture(file string) bool {
	return Under(file, "testdata", "test-data", "test_data", "fixtures", "__fixtures__", "test-fixtures", "__testfixtures__",
		"__snapshots__")
}

// IsProse reports whether the file is documentation.
func IsProse(file string) bool { return hasExt(file, ".md", ".mdx", ".rst", ".txt", ".adoc") }

// IsTest reports whether the file holds tests or their helpers.
func IsTest(file string) bool {
	if hasExt(file, ".go") {
		return strings.HasSuffix(file, "_test.go")
	}
	return HasTestName(file) || path.Base(file) == "conftest.py" ||
		Under(file, "test", "tests", "__tests__", "spec", "e2e", "testing", "Tests", "androidTest") ||
		strings.Contains(file, ".Tests/") || IsTypeTest(file)
}

// HasTestName reports whether a runner would take the file for tests by its name.
func HasTestName(file string) bool {
	switch stem := Stem(file); {
	case IsScript(file):
		return endsWith(stem, ".test", ".spec", "_test", "-test", "-spec", ".cy", ".test-d", ".e2e") || stem == "test" ||
			strings.HasPrefix(stem, "test-")
	case hasExt(file, ".java", ".kt", ".groovy", ".cs"):
		return endsWith(stem, "Test", "Tests", "IT", "Spec", "TestCase") || strings.HasPrefix(stem, "Test")
	default:
		return endsWith(stem, "_test", "_tests", "_spec", "_unittest") || strings.HasPrefix(stem, "test_") || stem == "tests" ||
			hasExt(file, ".bats")
	}
}

// IsTypeTest reports whether the file tests types, and is compiled but not run.
func IsTypeTest(file string) bool {
	return IsTypeScript(file) && (Under(file, "test-d", "type-tests", "typetests", "types-test", "dts-test", "__typetests__",
		"test-types") ||
		endsWith(Stem(file), ".test-d", ".spec-d", ".tst", "type-test", "type-tests", ".typetest", "types.test", "types.spec",
			"type.test", "type.spec"))
}

// IsSnapshot reports whether the file is output that a test recorded, to
// compare later runs with.
func IsSnapshot(file string) bool {
	name := strings.ToLower(path.Base(file))
	if hasExt(name, ".snap", ".golden", ".ambr", ".stderr", ".stdout", ".expected") ||
		strings.Contains(name, ".verified.") || strings.Contains(name, ".approved.") || strings.Contains(name, ".golden.") ||
		Under(file, "__snapshots__", "__image_snapshots__", "cassettes", "vcr_cassettes") {
		return true
	}
	if !IsFixture(file) && !Under(file, "test", "tests", "spec") || HasTestName(file) {
		return false
	}
	return hasExt(name, ".out", ".want") || Under(file, "golden", "goldens", "snapshots", "expected") ||
		strings.Contains(name, "golden") || strings.Contains(name, "expected") || strings.HasPrefix(name, "want") ||
		strings.HasPrefix(name, "output.")
}

// LooksGenerated reports whether the file is named as generators name theirs.
func LooksGenerated(file string) bool {
	stem := strings.ToLower(Stem(file))
	return endsWith(stem, ".pb", ".pb.gw", "_pb2", "_pb2_grpc", "_pb", "_gen", ".gen", "_string", "_mock", ".g", ".designer",
		".sql", "_enumer", "_templ", ".min") ||
		strings.Contains(stem, "generated") || strings.HasPrefix(stem, "mock") || strings.HasPrefix(stem, "zz_") ||
		Under(file, "gen", "generated", "__generated__", "mocks")
}

// IsLockfile reports whether the file pins the versions of dependencies.
func IsLockfile(file string) bool {
	name := path.Base(file)
	return endsWith(name, ".lock", "-lock.json", "-lock.yaml") || name == "go.mod" || name == "go.sum"
}
