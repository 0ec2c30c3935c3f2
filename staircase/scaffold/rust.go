package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/scope"
)

func rustSites(r *repo) []*site {
	sites := r.sites(scope.Cargo, func(p verifier.Package) string { return p.Root })
	for _, s := range sites {
		s.addRust()
	}
	return sites
}

func (s *site) addRust() {
	add, target := s.addWhole, ""
	if s.split() {
		add, target = s.addScoped, " --manifest-path "+onePackage+"/Cargo.toml"
	}
	compile := check{rung: 1, id: "check", run: "cargo check", parser: "cargo-json"}
	if s.has(s.dir, "clippy.toml", ".clippy.toml") || s.automates("clippy") || containsAny(s.read(s.dir, "Cargo.toml"), "lints.clippy") {
		compile.id, compile.run = "clippy", "cargo clippy"
	}
	if regexp.MustCompile(`(clippy|RUSTFLAGS).*(-D ?|--deny[ =])warnings`).MatchString(s.automation) {
		compile.failOn = "warning"
	}
	compile.run += " --message-format=json --keep-going " + s.rustTargets() + target
	add(compile)

	if s.has(s.dir, "rustfmt.toml", ".rustfmt.toml") || s.automates("cargo fmt") {
		s.add(check{rung: 1, id: "format", run: "cargo fmt --all --check --message-format short", why: "Lists the files that rustfmt would change.",
			parser: "regex", pattern: `^(?P<file>/.+\.rs)$`, files: []string{below(s.dir, "**/{*.rs,rustfmt.toml,.rustfmt.toml}")}})
	}
	const test = "cargo test --message-format=json --no-fail-fast"
	add(check{rung: 2, id: "test", run: test + target, parser: "cargo-json"})
	if s.split() {
		s.add(check{rung: 4, id: "test-all", run: test + " --workspace", parser: "cargo-json", why: "A whole workspace turns on features that one crate alone does not."})
	}
	// Without it, a second checkout would resolve to other versions.
	if lock := path.Join(s.dir, "Cargo.lock"); s.ignored(lock) {
		s.copy = append(s.copy, glob.Literal(lock))
	}
	if target := path.Join(s.dir, "target"); !s.ignored(target + "/debug") {
		s.notes = append(s.notes, "add "+target+"/ to .gitignore, or cargo's output will count as part of every change")
	}
}

// rustTargets leaves out benchmarks if they need a nightly compiler.
func (s *site) rustTargets() string {
	nightly := slices.ContainsFunc(s.matching(below(s.dir, "**/benches/**/*.rs")), func(file string) bool {
		return strings.Contains(s.read(file), "#![feature(")
	})
	switch {
	case !nightly || strings.Contains(s.read(s.dir, "rust-toolchain.toml")+s.read(s.dir, "rust-toolchain"), "nightly"):
		return "--all-targets"
	case s.everyMember(func(dir string) bool { return s.has(dir, "src/lib.rs") }):
		return "--lib --bins --tests --examples"
	}
	return "--bins --tests --examples" // --lib is an error where there is none
}
