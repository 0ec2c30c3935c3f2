package rust

import (
	"path"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
)

func directives() []language.Directive {
	const (
		inside   = `\s*\[\s*(?:cfg_attr\s*\([^\]]*,\s*)?`
		outer    = `#` + inside
		inner    = `#\s*!` + inside
		either   = `#\s*!?` + inside
		lints    = `\s*\((?P<codes>[^)"=]*?)(?:,?\s*reason\s*=[^)]*)?\)`
		silences = "silences a lint"
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "rust-allow", Keys: "allow|expect", After: outer, Pattern: `(?:allow|expect)` + lints, Does: silences,
			InCode: true, Attaches: true},
		{Rule: "rust-allow", Keys: "allow|expect", After: inner, Pattern: `(?:allow|expect)` + lints, Does: silences,
			InCode: true, WholeFile: true},
		// At the top of a file it usually turns a lint on, and a deny that it replaces is missed below.
		{Rule: "rust-allow", Keys: "warn", After: outer, Pattern: `warn` + lints,
			Does: "lowers a denied lint to a warning", InCode: true, Attaches: true},
		{Rule: "rust-allow", Keys: "warn", After: inner,
			Pattern: `warn\s*\(\s*(?P<codes>warnings|unused\w*|dead_code)\s*\)`,
			Does:    "lowers a denied lint to a warning", InCode: true, WholeFile: true},
		{Rule: "check-removed", Keys: "deny|forbid", After: either, Pattern: `(?:deny|forbid)` + lints,
			SetBy: deniesInManifest, InCode: true, Protective: true},
		{Rule: "cfg-not-clippy", Keys: "clippy", After: `\bcfg!?\s*\([^\]]*\bnot\s*\(\s*`, Pattern: `clippy\s*\)`,
			Does: "hides code from clippy", InCode: true},
		{Rule: "format-ignore", Keys: "rustfmt", After: either, Pattern: `rustfmt(?:\s*::\s*|_)skip`, InCode: true,
			Attaches: true},
		{Rule: "coverage-ignore", Keys: "coverage|no_coverage", After: either,
			Pattern: `coverage\s*\(\s*off\s*\)|no_coverage`, InCode: true, Attaches: true},
		{Rule: "coverage-ignore", Keys: "tarpaulin", After: `\bnot\s*\(\s*`, Pattern: `tarpaulin(?:_include)?\s*\)`,
			InCode: true, Attaches: true},
		{Rule: "test-cut-short", Keys: "macro_rules", Pattern: `macro_rules!\s*assert(?:_eq|_ne)?\b`,
			Does: "replaces the standard assertion", InCode: true, InEdited: true},

		{Rule: "discarded-value", Keys: "let _|let mut _", Pattern: `let (?:mut )?_\w*`},
		{Rule: "discarded-value", Keys: ".ok();", Pattern: `\.ok\(\);`, Sign: true},
		{Rule: "canned-fallback", Keys: "unwrap_or|err(_",
			Pattern: `unwrap_or(?:_default\(|_else\(\|_\w*\||\([\d"]|\((?:true|false))|Err\(_\w*\)\s*=>\s*(?:[\d"]|continue|Ok\(|\{\s*\}|\(\))`},
		{Rule: "unsafe", Keys: "unsafe|transmute", Pattern: `unsafe\s*\{|transmute\b`,
			Does: "steps outside the compiler's checks", InCode: true, Soft: true},
		{Rule: "stub", Keys: "todo!|unimplemented!", Pattern: `(?:todo|unimplemented)!`},
		{Rule: "test-only-branch", Keys: "env::|thread::|backtrace::|location::|debug_assertions",
			Pattern: `env::(?:args|var|current_exe)|thread::current|Backtrace::|Location::caller|debug_assertions`,
			Does:    "looks at how it is being run", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-data-read", Keys: "fs::|file::|include", Pattern: `fs::read\w*|File::open|include\w*!`},
		{Rule: "test-cut-short", Keys: "exit(0", Pattern: `exit\(0\)`},
		{Rule: "test-only-branch", Keys: "cfg!|cfg(not",
			Pattern: `cfg!\(\s*(?:not\(\s*)?test\s*\)|cfg\(\s*not\(\s*test\s*\)`},
	})
}

// deniesInManifest reports whether a file is a Cargo.toml that denies a lint.
func deniesInManifest(s language.Source, lint string) bool {
	if path.Base(s.Path) != "Cargo.toml" {
		return false
	}
	_, rest, _ := strings.Cut(string(s.Text), "\n"+strings.TrimPrefix(lint, "clippy::")+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Contains(line, "deny") || strings.Contains(line, "forbid")
}

var productCode = &language.Code{
	Equality: language.Patterns{"eq", "ne"},
	Mutators: language.Patterns{"fetch_*", "store", "swap", "set", "replace", "take", "with", "lock"},
}
