package language

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
)

// Roles say what a file is for, by its path. They add to the conventions that
// all languages share, such as "testdata/" and "*.lock".
type Roles struct {
	// Tests are the names that a runner takes for tests, in place of the usual
	// "*_test" and "test_*". TestSupport is what else belongs to tests. In both, a
	// name applies to the language's own files, with or without their extension.
	Tests, TestSupport Patterns

	// TestsByName says that only Tests makes a test, whatever directory a file is in.
	TestsByName bool

	Fixtures  Patterns // data for tests, whatever it looks like
	Snapshots Patterns // output that a test recorded, in lower case

	// SnapshotEntry starts each entry, in a snapshot that holds several.
	SnapshotEntry string

	Manifests Patterns // what declares a project and its dependencies
	Lockfiles Patterns // what pins the versions of dependencies
	Settings  Patterns // what else configures a tool
	Installed Patterns // other people's code, installed or vendored

	Generated  Patterns // how generators name their output, in lower case and without the extension
	Generators Patterns // the settings of generators

	// Headers are further phrases, in lower case, that make linters take a file
	// for generated if a comment has one by the end of the first line of code.
	Headers []string

	// These help to tell source that git ignores, and that the checks need, from
	// what a build left behind.
	Sources  Patterns // further source, whose syntax no language describes
	Compiled Patterns // the kinds of source that builds write, too
	Indexes  Patterns // files that are imported by their directory's name
	Import   string   // a regular expression for a use of the module NAME, if the usual keywords will not do
	Marks    []string // files whose presence shows that a tool made their directory

	// Data says that the language's files hold no program.
	Data bool
}

// Patterns pick files by name, with "*" for any text. A pattern that ends in "/"
// picks everything below a directory of that name, at any depth.
type Patterns []string

// Match reports whether a pattern picks a path. Give a directory a final "/".
func (p Patterns) Match(file string) bool {
	dirs, name := path.Split(file)
	return p.matchName(name) || p.matchDirs(dirs)
}

func (p Patterns) matchName(name string) bool {
	return name != "" && slices.ContainsFunc(p, func(pattern string) bool { return glob.MatchName(pattern, name) })
}

func (p Patterns) matchDirs(dirs string) bool {
	for _, pattern := range p {
		if !strings.HasSuffix(pattern, "/") {
			continue
		}
		for dir := range strings.SplitAfterSeq(dirs, "/") {
			if glob.MatchName(pattern, dir) {
				return true
			}
		}
	}
	return false
}

// common holds the conventions that belong to no one language.
var common = Roles{
	Tests:       Patterns{"*_test", "*_tests", "*_spec", "*_unittest", "test_*", "tests"},
	TestSupport: Patterns{"test/", "tests/", "Tests/", "spec/", "e2e/", "testing/"},
	Fixtures:    Patterns{"testdata/", "test-data/", "test_data/", "fixtures/", "__fixtures__/", "test-fixtures/"},
	Snapshots:   Patterns{"*.snap", "*.golden", "*.golden.*", "*.expected", "*.approved.*", "*.stderr", "*.stdout"},
	Lockfiles:   Patterns{"*.lock", "*-lock.json", "*-lock.yaml"},
	Installed:   Patterns{"vendor/"},
	Settings: Patterns{".*", "*-lock.*", "*.toml", "*.ini", "*.cfg", "*.conf", "*.config.*", "*config*.json",
		"makefile", "*.mk", "checks.yaml"},
	Generated: Patterns{"*generated*", "*_gen", "*.gen", "*.pb", "*_pb", "*.g", "mock*", "*_mock",
		"gen/", "generated/", "__generated__/", "mocks/"},
}

// Has reports whether the common conventions or any language give a file a role.
func (s Set) Has(file string, role func(*Roles) Patterns) bool {
	for i := range s {
		if role(&s[i].Roles).Match(file) {
			return true
		}
	}
	return role(&common).Match(file)
}

// HasTestName reports whether a runner would take the file for tests by its name.
func (s Set) HasTestName(file string) bool {
	named := false
	for l := range s.claiming(file) {
		if l.Roles.Tests.matchStem(file) {
			return true
		}
		named = named || l.Roles.Tests != nil
	}
	return !named && common.Tests.matchStem(file)
}

func (p Patterns) matchStem(file string) bool {
	return p.matchName(Stem(file)) || p.matchName(path.Base(file))
}

// Stem returns a file's name without its directory and extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// IsTest reports whether the file holds tests or their helpers.
func (s Set) IsTest(file string) bool {
	for l := range s.claiming(file) {
		if l.Roles.TestsByName {
			return s.HasTestName(file)
		}
		if l.Roles.TestSupport.matchStem(file) {
			return true
		}
	}
	dirs, _ := path.Split(file)
	return s.HasTestName(file) || s.Has(dirs, func(r *Roles) Patterns { return r.TestSupport })
}

// IsFixture reports whether the file is data for a test, whatever it looks like.
func (s Set) IsFixture(file string) bool {
	return s.Has(file, func(r *Roles) Patterns { return r.Fixtures })
}

// IsSnapshot reports whether the file is output that a test recorded, to
// compare later runs with.
func (s Set) IsSnapshot(file string) bool {
	dirs, name := path.Split(file)
	lower := dirs + strings.ToLower(name)
	if s.Has(lower, func(r *Roles) Patterns { return r.Snapshots }) {
		return true
	}
	amongTests := s.IsFixture(file) || Patterns{"test/", "tests/", "spec/"}.Match(file)
	return amongTests && !s.HasTestName(file) && Patterns{"*.out", "*.want", "*golden*", "*expected*", "want*",
		"output.*", "golden/", "goldens/", "snapshots/", "expected/"}.Match(lower)
}

// IsManifest reports whether the file declares a project and its dependencies.
func (s Set) IsManifest(file string) bool {
	return s.Has(file, func(r *Roles) Patterns { return r.Manifests })
}

// IsLockfile reports whether the file pins the versions of dependencies.
func (s Set) IsLockfile(file string) bool {
	return s.Has(file, func(r *Roles) Patterns { return r.Lockfiles })
}

// ConfiguresTools reports whether the file is a manifest, a lockfile or settings.
func (s Set) ConfiguresTools(file string) bool {
	is := func(name string) bool {
		return s.Has(name, func(r *Roles) Patterns { return r.Settings }) || s.IsManifest(name) || s.IsLockfile(name)
	}
	name := path.Base(file)
	return is(file) || name != strings.ToLower(name) && is(strings.ToLower(name))
}

// IsInstalled reports whether the file is other people's code, installed or vendored.
func (s Set) IsInstalled(file string) bool {
	return s.Has(file, func(r *Roles) Patterns { return r.Installed })
}

// LooksGenerated reports whether the file is named as generators name theirs.
func (s Set) LooksGenerated(file string) bool {
	dirs, _ := path.Split(file)
	return s.Has(dirs+strings.ToLower(Stem(file)), func(r *Roles) Patterns { return r.Generated })
}

// IsSource reports whether the file is part of a program in one of the languages.
func (s Set) IsSource(file string) bool {
	for l := range s.claiming(file) {
		return !l.Roles.Data
	}
	return false
}

// IsProse reports whether the file is documentation.
func (s Set) IsProse(file string) bool {
	return Patterns{"*.md", "*.mdx", "*.rst", "*.txt", "*.adoc"}.Match(file) && !s.IsSource(file)
}

// IsForeign reports whether a file is sample data or someone else's code.
func (s Set) IsForeign(file string) bool { return s.IsFixture(file) || s.IsInstalled(file) }
