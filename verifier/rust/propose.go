package rust

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
)

var proposals = language.Init{Propose: propose, Prefix: "rust"}

func propose(r *language.Repo) []*language.Site {
	sites := r.Sites(nil)
	for _, s := range sites {
		addChecks(s)
	}
	return sites
}

func addChecks(s *language.Site) {
	add, target := s.AddWhole, ""
	if s.Split() {
		add, target = s.AddScoped, " --manifest-path "+language.OnePackage+"/Cargo.toml"
	}
	compile := language.Check{Rung: 1, ID: "check", Run: "cargo check", Parser: "cargo-json"}
	if s.Has(s.Dir, "clippy.toml", ".clippy.toml") || s.Automates("clippy") ||
		strings.Contains(s.Text(s.Dir, "Cargo.toml"), "lints.clippy") {
		compile.ID, compile.Run = "clippy", "cargo clippy"
	}
	if regexp.MustCompile(`(clippy|RUSTFLAGS).*(-D ?|--deny[ =])warnings`).MatchString(s.Automation) {
		compile.FailOn = "warning"
	}
	compile.Run += " --message-format=json --keep-going " + targets(s) + target
	add(compile)

	if s.Has(s.Dir, "rustfmt.toml", ".rustfmt.toml") || s.Automates("cargo fmt") {
		s.Add(language.Check{Rung: 1, ID: "format", Run: "cargo fmt --all --check --message-format short",
			Fix: "cargo fmt --all", Why: "Lists the files that rustfmt would change.",
			Parser: "regex", Pattern: `^(?P<file>/.+\.rs)$`,
			Files: []string{s.Below("**/{*.rs,rustfmt.toml,.rustfmt.toml}")}})
	}
	const test = "cargo test --message-format=json --no-fail-fast"
	add(language.Check{Rung: 2, ID: "test", Run: test + target, Parser: "cargo-json"})
	if s.Split() {
		s.Add(language.Check{Rung: 4, ID: "test-all", Run: test + " --workspace", Parser: "cargo-json",
			Why: "A whole workspace turns on features that one crate alone does not."})
	}
	// Without it, a second checkout would resolve to other versions.
	if lock := path.Join(s.Dir, "Cargo.lock"); s.Ignored(lock) {
		s.Copy = append(s.Copy, language.Literal(lock))
	}
	if target := path.Join(s.Dir, "target"); !s.Ignored(target + "/debug") {
		s.Notes = append(s.Notes,
			"add "+target+"/ to .gitignore, or cargo's output will count as part of every change")
	}
}

// targets leaves out benchmarks if they need a nightly compiler.
func targets(s *language.Site) string {
	nightly := slices.ContainsFunc(s.Find(s.Dir, "**/benches/**/*.rs"), func(file string) bool {
		return strings.Contains(s.Text(file), "#![feature(")
	})
	switch {
	case !nightly || strings.Contains(s.Text(s.Dir, "rust-toolchain.toml")+s.Text(s.Dir, "rust-toolchain"),
		"nightly"):
		return "--all-targets"
	case s.EveryMember(func(dir string) bool { return s.Has(dir, "src/lib.rs") }):
		return "--lib --bins --tests --examples"
	}
	return "--bins --tests --examples" // --lib is an error where there is none
}
