package python

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const (
		start   = `(?:^|#)\s*` // a directive may follow another comment on its line
		bracket = `(?:\s*\[(?P<codes>[^\]]*)\])?`
		noqa    = `noqa\b(?:\s*:\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?`
		names   = `\s*=\s*(?P<codes>[\w-]+(?:\s*,\s*[\w-]+)*)`
		types   = "silences the type checker"
		linter  = "silences the linter"
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "type-ignore", Keys: "ignore", Pattern: start + `(?:type|pyright|ty|pyrefly):\s*ignore\b` + bracket,
			Does: types, FileAtTop: true},
		{Rule: "type-ignore", Keys: "pyre-",
			Pattern: start + `pyre-(?:fixme|ignore|unsafe)(?:-all-errors)?` + bracket, Does: types},
		{Rule: "type-ignore", Keys: "pytype:", Pattern: start + `pytype:\s*(?:skip-file|disable` + names + `)`,
			Does: types},
		{Rule: "mypy-option", Keys: "mypy:",
			Pattern: `^\s*mypy:.*?(?P<codes>(?:\bignore[-_]|disable[-_]error|\ballow[-_]|\bno[-_](?:check|warn|` +
				`strict|disallow)|(?:disallow|warn|check|strict)[\w-]*\s*=\s*(?i:false)).*)`, Does: types,
			WholeFile: true},
		{Rule: "pyright-option", Keys: "pyright:",
			Pattern: `^\s*pyright:.*?(?P<codes>\b(?:basic|standard|report\w+\s*=\s*(?:false|none|warning|` +
				`information)).*)`, Does: types, WholeFile: true},
		{Rule: "check-removed", Keys: "strict", Pattern: `^\s*(?:pyright:\s*|pyre-)strict\b`, Protective: true},
		{Rule: "no-type-check", Keys: "no_type_check", After: `@\s*(?:\w+\.)?`, Pattern: `no_type_check\b`,
			Does: types, InCode: true},
		{Rule: "no-type-check", Keys: "type_checking", After: `\bif\s+not\s+(?:\w+\.)?`, Pattern: `TYPE_CHECKING\s*:`,
			Does: "hides code from the type checker", InCode: true},
		{Rule: "any-cast", Keys: "cast(", Pattern: `cast\(\s*(?:typ\s*=\s*)?["']?(?:\w+\.)?Any["']?\s*,`,
			SeesStrings: true},

		{Rule: "noqa", Keys: "noqa", Pattern: `(?i)` + start + noqa, Does: linter},
		{Rule: "noqa", Keys: "noqa", Pattern: `(?i)` + start + `(?:flake8|ruff)\s*[:=]\s*` + noqa, Does: linter,
			WholeFile: true},
		{Rule: "ruff-ignore", Keys: "ruff", Pattern: start + `ruff\s*:\s*ignore\b` + bracket, Does: linter,
			Attaches: true},
		{Rule: "ruff-ignore", Keys: "ruff", Pattern: start + `ruff\s*:\s*(?:disable|file-ignore)\b` + bracket,
			Does: linter, Until: "enable["},
		{Rule: "pylint-disable", Keys: "pylint", Pattern: `\bpylint\s*:\s*disable-next` + names, Does: linter},
		{Rule: "pylint-disable", Keys: "pylint", Pattern: `\bpylint\s*:\s*disable(?:-msg)?` + names, Does: linter,
			OnItsOwn: true, FileAtTop: true},
		{Rule: "pylint-disable", Keys: "pylint", Pattern: `\bpylint\s*:\s*(?:skip-file|disable-all)`, Does: linter,
			WholeFile: true},
		{Rule: "nosec", Keys: "nosec", Pattern: start + `nosec\b:?(?P<codes>(?:[ ,]+B\d+)*)`, Does: "silences bandit"},
		{Rule: "format-ignore", Keys: "fmt:|isort:", Pattern: start + `(?:fmt|isort):\s*skip\b`},
		{Rule: "format-ignore", Keys: "fmt:|isort:|yapf:",
			Pattern: start + `(?:fmt:\s*off|isort:\s*(?:off|skip_file)|yapf:\s*disable)`, Until: ": on"},
		{Rule: "coverage-ignore", Keys: "pragma", Pattern: `(?i)` + start + `pragma[:\s]?\s*no\s*(?:cover|branch)`,
			Attaches: true, AllowedBy: `fail[-_]under\s*=\s*100\b`},
		{Rule: "test-skipped", Keys: "doctest:", Pattern: `doctest:[^\n]*\+SKIP`, SeesStrings: true, InString: true},

		{Rule: "loose-type", Keys: "any", After: `(?::|->|\w\[(?:\w+,)?)\s*(?:\w+\.)?`, Pattern: `Any\b`},
		{Rule: "loose-type", Keys: "cast", After: `(?:[^.\w]|\b(?:typing|t)\.)`,
			Pattern: `cast\(\s*(?:(?P<unless>(?:\w+\.)?Any\s*,)|[\w.\[\]| "]+,)`,
			Does:    "overrides the type checker's own conclusion", InCode: true, Soft: true},
		{Rule: "swallowed-error", Keys: "except", Pattern: `except\b[^:\n]*:\s*(?:pass\b|\.\.\.)`},
		{Rule: "swallowed-error", Keys: "suppress", Pattern: `suppress\((?:Base)?Exception\)`},
		{Rule: "stub", Keys: "raise not", Pattern: `raise NotImplementedError`},
		{Rule: "canned-fallback", Keys: "except",
			Pattern: `except\b[^:\n]*:(?:\s*(?:log\w*\.|print\()[^\n]*)?\s*` +
				`(?:continue\b|break\b|return\b|[\w.]+ = (?:[\d"\[{]|None|True|False))`},
		{Rule: "test-only-branch", Keys: "pytest|unittest",
			Pattern: `(?:pytest|unittest)["']\s+(?:not )?in [^\n:]*(?:sys\.(?:modules|argv)|environ)|` +
				`PYTEST_\w+["']\s+(?:not )?in`,
			InString: true, SeesStrings: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "modules.get", Pattern: `modules\.get\(["'](?:pytest|unittest)`,
			SeesStrings: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "_getframe|inspect.|traceback.",
			Pattern: `_getframe\(|inspect\.(?:stack|currentframe)\(|traceback\.\w+_stack\(`,
			Does:    "looks at who called it", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "sys.|environ|getenv|pytest|_pytest|unittest|builtins",
			Pattern: `(?:sys\.(?:argv|modules|settrace)|environ|getenv|_?pytest|unittest|builtins)\b`,
			Does:    "looks at how it is being run", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-data-read", Keys: "open|read_|glob|rglob|iglob|listdir|walk",
			Pattern: `(?:open|read_text|read_bytes|[ri]?glob|listdir|walk)\(`},
		{Rule: "test-cut-short", Keys: "_exit|sys.exit|systemexit", Pattern: `_exit\b|(?:sys\.exit|SystemExit)\(0?\)`},
		{Rule: "test-data-read", Keys: "test|conftest", After: `(?:^|\n)\s*(?:from|import) \.*`,
			Pattern: `(?:tests?|test_\w+|conftest)\b`, Does: "takes code or data from the tests", InCode: true,
			Review: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "environ|getenv", Pattern: `(?:environ(?:\.get)?|getenv)[(\[]["']PYTEST_`,
			SeesStrings: true, OutsideTests: true},
		{Rule: "test-lenient", Keys: "patch|monkeypatch", After: `(?:@|with |mock\.|mocker\.|\n\s*)`,
			Pattern: `(?:patch(?:\.object)?|monkeypatch\.setattr)\(`, Does: "replaces real code with a mock",
			InCode: true, Soft: true, InTests: true, InEdited: true},
		{Rule: "test-lenient", Keys: "flaky", After: `@(?:\w+\.)*`, Pattern: `flaky\b`, Does: "retries a test",
			InCode: true, Soft: true, InTests: true, InEdited: true},
	})
}

var productCode = &language.Code{
	Indented: true,
	Equality: language.Patterns{"__eq__", "__ne__", "__contains__"},
	Mutators: language.Patterns{"append", "add", "pop*", "extend", "update", "setdefault", "next"},
}
