package c

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const (
		checks   = `(?:\((?P<codes>[^)]*)\))?`
		compiler = "silences a compiler warning"
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "clang-tidy-nolint", Keys: "nolint", Pattern: `\bNOLINT(?:NEXTLINE)?\b` + checks,
			Does: "silences clang-tidy"},
		{Rule: "clang-tidy-nolint", Keys: "nolint", Pattern: `\bNOLINTBEGIN\b` + checks, Does: "silences clang-tidy",
			Until: "NOLINTEND"},
		{Rule: "cppcheck-suppress", Keys: "cppcheck-",
			Pattern: `^\s*cppcheck-suppress(?:-macro)?[\s\[]+(?P<codes>\w+(?:\s*,\s*\w+)*)`},
		{Rule: "cppcheck-suppress", Keys: "cppcheck-",
			Pattern: `^\s*cppcheck-suppress-(?:file|begin)[\s\[]+(?P<codes>\w+(?:\s*,\s*\w+)*)`,
			Until:   "cppcheck-suppress-end"},
		{Rule: "format-ignore", Keys: "clang-format", Pattern: `^\s*clang-format off`, Until: "clang-format on"},
		{Rule: "pragma-warning", Keys: "pragma",
			Pattern: `pragma\s+(?:GCC|clang)\s+(?:system_header|diagnostic\s+(?:ignored|warning)\s*(?P<codes>"*))`,
			Does:    compiler, Until: "diagnostic pop", InCode: true},
		{Rule: "pragma-warning", Keys: "pragma|__pragma",
			Pattern: `(?:__)?pragma[\s(]*warning\s*\(\s*(?:(?:disable|suppress)\s*:(?P<codes>[^)]*)|push\s*,\s*0)`,
			Does:    compiler, Until: "pop", InCode: true},
		{Rule: "pragma-warning", Keys: "_pragma",
			Pattern: `_Pragma\s*\(\s*"\s*(?:GCC|clang)\s+diagnostic\s+ignored\s*(?P<codes>[^)]*)`, Does: compiler,
			Until: "diagnostic pop", InCode: true, SeesStrings: true},
		{Rule: "no-sanitize", Keys: "no_sanitize|__no_sanitize", Pattern: `(?:__)?no_sanitize\w*`,
			Does: "switches a sanitizer off", InCode: true},

		{Rule: "test-skipped", Keys: "disabled_", After: `\b\w*TEST\w*\s*\([^)]*`, Pattern: `DISABLED_\w+`},
		{Rule: "test-skipped", Keys: "gtest_skip|skip", Pattern: `(?:GTEST_)?SKIP\s*\(`, InTests: true},
		{Rule: "test-skipped", Keys: "test_case|scenario",
			Pattern: `(?:TEST_CASE\w*|SCENARIO)\s*\([^{;]*(?:\[(?:\.[^\]]*|!mayfail|!shouldfail|!hide)\]|` +
				`doctest::(?:skip|may_fail))`,
			SeesStrings: true},
		{Rule: "test-skipped", Keys: "if 0|if false", After: `#\s*`, Pattern: `if (?:0|false)\b`, InTests: true},

		{Rule: "discarded-value", Keys: "(void)", After: `(?:^|[\n;{}])\s*`, Pattern: `\(void\)\s*\w+`, Sign: true},
		{Rule: "discarded-value", Keys: "maybe_unused", Pattern: `maybe_unused\b`},
		{Rule: "swallowed-error", Keys: "catch", Pattern: `catch\s*(?:\([^()]*\)\s*)?\{\s*\}`},
	})
}
