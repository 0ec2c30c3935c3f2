package jvm

import (
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
)

func directives() []language.Directive {
	const annotation = `@\s*(?:[\w.]+\.)?`
	return language.WithCommonRules([]language.Directive{
		{Rule: "suppress-warnings", Keys: "suppress", After: annotation,
			Pattern: `Suppress(?:Warnings|FBWarnings|Lint)?\s*\((?P<codes>[^)]*)\)`, InCode: true, Attaches: true},
		{Rule: "suppress-warnings", Keys: "suppress", After: `@file\s*:\s*\[?`,
			Pattern: `Suppress\s*\((?P<codes>[^)]*)\)`, InCode: true, WholeFile: true},
		{Rule: "nopmd", Keys: "nopmd", Pattern: `^\s*NOPMD\b|\bNOPMD\s*$`, Does: "silences PMD"},
		{Rule: "checkstyle-off", Keys: "checkstyle",
			Pattern: `(?i)^\s*(?:@?checkstyle[:.]\s*off|SUPPRESS CHECKSTYLE)`, Does: "silences Checkstyle",
			Until: ":ON"},
		{Rule: "ktlint-disable", Keys: "ktlint-", Pattern: `^\s*ktlint-disable\b(?P<codes>.*)`},
		{Rule: "format-ignore", Keys: ":off", Pattern: `^\s*(?:spotless|@formatter):off`, Until: ":on"},

		{Rule: "test-skipped", Keys: "disabled|enabled|ignore", After: annotation,
			Pattern: `(?:Disabled\w*|Enabled(?:If|On|For|In)\w*|Ignored?)\b`, InTests: true, Attaches: true},
		{Rule: "test-skipped", Keys: "assume", Pattern: `assume(?:True\(\s*false|False\(\s*true)`, InTests: true},
		{Rule: "test-skipped", Keys: "assum",
			Pattern: `(?:Assumptions\.abort|assume(?:True|False|That|NotNull)|assumingThat)\(`, InTests: true,
			InEdited: true},
		{Rule: "test-skipped", Keys: "enabled", After: `@Test\s*\([^)]*`, Pattern: `enabled\s*=\s*false`},
		{Rule: "test-skipped", Keys: "enabled", After: `\.config\s*\([^)]*`, Pattern: `enabled\s*=\s*false`,
			InTests: true},
		{Rule: "test-skipped", Keys: "xtest|xit|xshould|xdescribe|xcontext|xgiven|xwhen|xthen|xfeature|xscenario",
			Pattern: `x(?:test|it|should|describe|context|given|when|then|feature|scenario)\("`, InTests: true},
		{Rule: "test-skipped", Keys: "skipexception", Pattern: `SkipException\(`, InTests: true},

		{Rule: "non-null-assertion", Keys: "!", After: `[\w)\]]`, Pattern: `!!`},
		{Rule: "loose-type", Keys: "list|map|set|collection",
			Pattern: `(?:List|Map|Set|Collection) [a-z]\w*\s*[=;,)]`, Does: "uses a raw type", InCode: true,
			Soft: true},
		{Rule: "stub", Keys: "todo|unsupportedop", Pattern: `TODO\(|UnsupportedOperationException\(`},
		{Rule: "canned-fallback", Keys: "catch",
			Pattern: `catch\s*\([^()]*\)\s*\{\s*(?:continue\b|return\b|[\d"]|null\b|[\w.]+ = [\d"])`},
		{Rule: "test-only-branch", Keys: "org.junit|surefire", Pattern: `org\.junit|surefire\.`, InString: true,
			SeesStrings: true, OutsideTests: true,
			Only: func(s language.Source) bool { return !strings.HasSuffix(s.Path, ".kts") }},
		{Rule: "swallowed-error", Keys: "catch", Pattern: `catch\s*(?:\([^()]*\)\s*)?\{\s*\}`},
	})
}

var productCode = &language.Code{
	NameLast: true,
	Equality: language.Patterns{"equals"},
	Mutators: language.Patterns{"add", "put", "set", "*AndGet", "getAnd*", "poll"},
}
