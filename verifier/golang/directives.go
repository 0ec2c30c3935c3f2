package golang

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const (
		list      = `(?P<codes>[\w-]+(?:\s*,\s*[\w-]+)*)`
		node      = `(?:It|Specify|Describe(?:Table)?|Context|When|Entry)\(` // of Ginkgo
		decorated = `\b` + node + `\s*"+,\s*(?:[\w.]+(?:\([^()]*\))?,\s*)*(?:ginkgo\.)?`
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "nolint", Keys: "nolint", Pattern: `^[/ ]*nolint(?::\s*` + list + `|\s|$)`,
			Does: "silences golangci-lint", Attaches: true, FileAtTop: true,
			AllowedBy: `nolintlint:\s+(?:require|allow)-`},
		{Rule: "lint-ignore", Keys: "lint:", Pattern: `^lint:ignore\s+(?P<codes>\S+)`, Does: "silences staticcheck",
			Attaches: true},
		{Rule: "lint-ignore", Keys: "lint:", Pattern: `^lint:file-ignore\s+(?P<codes>\S+)`,
			Does: "silences staticcheck", WholeFile: true},
		{Rule: "nosec", Keys: "nosec|gosec:",
			Pattern: `(?m)(?:(?:^|//)\s*#nosec|^gosec:disable)\b(?P<codes>(?:[ ,]+G\d+)*)`, Does: "silences gosec",
			Attaches: true},
		{Rule: "revive-disable", Keys: "revive:", Pattern: `^\s*revive:disable-(?:next-)?line(?::` + list + `)?`,
			Does: "silences revive"},
		{Rule: "revive-disable", Keys: "revive:", Pattern: `^\s*revive:disable(?::` + list + `|\s|$)`,
			Does: "silences revive", Until: "revive:enable"},
		{Rule: "source-hidden", Keys: "go:build", Pattern: `^go:build (?:ignore|never|exclude)\b`,
			Does: "keeps this file from being built or checked", OutsideTests: true, InEdited: true},
		{Rule: "exhaustive-ignore", Keys: "exhaustive:|exhaustruct:", Pattern: `^\s*exhaust(?:ive|ruct):ignore`},
		{Rule: "coverage-ignore", Keys: "coverage-ignore", Pattern: `^\s*coverage-ignore`},

		{Rule: "test-skipped",
			Keys:    "xit|pit|xspecify|pspecify|xdescribe|pdescribe|xcontext|pcontext|xwhen|pwhen|xentry|pentry",
			Pattern: `[XP]` + node, InTests: true},
		{Rule: "test-skipped", Keys: "pending,", After: decorated, Pattern: `Pending`, InTests: true},
		{Rule: "test-focused", Keys: "fit|fspecify|fdescribe|fcontext|fwhen|fentry", Pattern: `F` + node},
		{Rule: "test-focused", Keys: "focus,", After: decorated, Pattern: `Focus`},

		{Rule: "discarded-value", Keys: "_ =", After: `(?:^|[\n;{])\s*(?:_,\s*)*`, Pattern: `_ = [\w.]+`, Sign: true},
		{Rule: "discarded-value", Keys: ", _ :=|, _ =", Pattern: `, _ :?= [\w.]+\(`, Sign: true},
		{Rule: "swallowed-error", Keys: "recover", Pattern: `recover\(\)\s*(?:;\s*\w+ != nil\s*\{\s*)?\}`},
		{Rule: "swallowed-error", Keys: "err != nil", Pattern: `err != nil \{\s*\}`},
		{Rule: "canned-fallback", Keys: "err != nil",
			Pattern: `err != nil \{(?:\s*(?:log|slog|fmt)\.[^\n]*)?\s*(?:continue|break|return(?:[^\n]*,)? nil\s|` +
				`return [^\n,(]*[\d"}]\s|[\w.]+ = (?:[\d"]|nil))`},
		{Rule: "test-only-branch", Keys: "os.args", Pattern: `os\.Args\b[^\n]*(?:\.test\b|-test\.)`, SeesStrings: true,
			OutsideTests: true},
		{Rule: "test-only-branch", Keys: "runtime.caller|runtime.stack|debug.stack",
			Pattern: `runtime\.(?:Callers?|Stack)\(|debug\.Stack\(`, Does: "looks at who called it", InCode: true,
			Sign: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "os.", Pattern: `os\.(?:Args\b|Executable\(|Getenv\(|LookupEnv\(|Environ\()`,
			Does: "looks at how it is being run", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-data-read", Keys: "os.|filepath.",
			Pattern: `(?:os\.(?:Open|ReadFile|ReadDir)|filepath\.(?:Glob|Walk\w*))\(`},
		{Rule: "test-cut-short", Keys: "os.exit|syscall.exit|runtime.goexit", Pattern: `\w+\.(?:Exit\(0\)|Goexit\()`},
		{Rule: "stub", Keys: "panic",
			Pattern: `panic\s*\(\s*["'\x60](?i:todo|stub|unimplemented|not (?:yet )?implemented)`, SeesStrings: true},
		{Rule: "test-only-branch", Keys: "testing.testing|flag.lookup",
			Pattern: `testing\.Testing\(\)|flag\.Lookup\("test\.`, SeesStrings: true, OutsideTests: true},
	})
}

var productCode = &language.Code{
	Equality: language.Patterns{"Equal", "Equals", "Is"},
	Mutators: language.Patterns{"Add", "Store", "Swap", "CompareAndSwap"},
}
