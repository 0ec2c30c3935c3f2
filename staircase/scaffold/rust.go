package scaffold

import (
	"path"
	"regexp"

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
	compile.run += " --message-format=json --keep-going --all-targets" + target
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
	if target := path.Join(s.dir, "target"); !s.ignored(target + "/debug") {
		s.notes = append(s.notes, "add "+target+"/ to .gitignore, or cargo's output will count as part of every change")
	}
}
