//go:build integration

package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/staircase"
)

func pythonProject() files {
	return files{
		".gitignore":           "__pycache__/\n",
		"pyproject.toml":       "[project]\nname = \"shop\"\nversion = \"1\"\n\n[tool.ruff]\nfix = true\n\n[tool.ruff.format]\n\n[tool.mypy]\nstrict = true\n\n[tool.pytest.ini_options]\naddopts = \"-x\"\n",
		"src/shop/__init__.py": "",
		"src/shop/price.py":    "def total(items: list[int]) -> int:\n    return sum(items)\n",
		"src/shop/cart.py":     "from shop.price import total\n\n\ndef pay() -> int:\n    return total([1])\n",
		"tests/want.txt":       "3",
		"tests/test_price.py": `from pathlib import Path

from shop.price import total


def test_total() -> None:
    assert total([1, 2]) == int(Path("tests/want.txt").read_text())


def test_large() -> None:
    assert total([100, 200]) == 300
`,
	}
}

func TestPythonProject(t *testing.T) {
	need(t, "ruff", "mypy", "pytest", "actionlint")
	const price = "src/shop/price.py"
	p := newProject(t, pythonProject())
	p.init("--ci", "github")
	p.must("actionlint")
	p.must("checks", "doctor")
	assert.NotContains(t, p.Read("checks.yaml"), "tolerate")

	p.story(t, "ruff reports and does not fix", func(t *testing.T, p *project) {
		p.edit(price, "def total", "import os\n\n\ndef total")
		p.run(failed).failsAt(1, "lint "+price)
		assert.Contains(t, p.Read(price), "import os")
	})
	p.story(t, "formatting", func(_ *testing.T, p *project) {
		p.edit(price, "sum(items)", "sum( items )")
		p.run(failed).failsAt(1, "format "+price)
	})
	p.story(t, "a type error in an untouched file", func(_ *testing.T, p *project) {
		p.edit(price, "-> int", "-> float")
		p.run(failed).failsAt(1, "typecheck src/shop/cart.py")
	})
	p.story(t, "every failing test, in spite of -x", func(_ *testing.T, p *project) {
		p.edit(price, "sum(", "max(")
		p.run(failed).failsAt(2, "test tests/test_price.py", "test tests/test_price.py")
	})
	p.story(t, "a fixture", func(_ *testing.T, p *project) {
		p.Write(files{"tests/want.txt": "4"})
		p.run(failed).failsAt(2, "test tests/test_price.py")
	})
	p.story(t, "a good change", func(t *testing.T, p *project) {
		p.edit(price, "sum(items)", "sum(items, 0)")
		assert.Equal(t, 2, p.run(passed).passedTests("test"))
	})
}

func TestInitToleratesWhatIsAlreadyThere(t *testing.T) {
	need(t, "ruff", "mypy", "pytest")
	const price = "src/shop/price.py"
	p := newProject(t, pythonProject())
	p.edit(price, "def total", "import os\n\n\ndef total")
	p.Commit("Leave a finding", files{"tests/want.txt": "4"})
	p.init()
	require.Contains(t, p.Read("checks.yaml"), "preexisting: tolerate")

	p.edit(price, "sum(items)", "sum(items, 0)")
	assert.Len(t, p.run(passed).Diagnostics, 2)

	// Were the second checkout to import this one's code, this would pass.
	p.edit(price, "items, 0", "items[:1]")
	o := p.run(failed)
	assert.Equal(t, 2, o.StoppedAt())
}

func TestPythonMonorepo(t *testing.T) {
	need(t, "ruff", "mypy", "pytest")
	p := newProject(t, files{
		"pyproject.toml":              "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]\n",
		"libs/core/pyproject.toml":    "[project]\nname = \"core\"",
		"libs/core/core/__init__.py":  "NAME = \"core\"\n",
		"libs/core/core/py.typed":     "",
		"libs/core/tests/test_all.py": "import core\n\n\ndef test_name() -> None:\n    assert core.NAME\n",
		"apps/api/pyproject.toml":     "[project]\nname = \"api\"\ndependencies = [\"core\"]",
		"apps/api/tests/test_all.py":  "import core\n\n\ndef test_name() -> None:\n    assert core.NAME == \"core\"\n",
		"apps/idle/pyproject.toml":    "[project]\nname = \"idle\"\ndependencies = [\"core\"]",
		"apps/idle/idle.py":           "",
	})
	p.init()
	assert.NotContains(t, p.Read("checks.yaml"), "tolerate")
	p.edit("libs/core/core/__init__.py", `"core"`, `"kernel"`)
	p.run(failed).failsAt(3, "test-dependents apps/api/tests/test_all.py")
	assert.Empty(t, p.Git("ls-files", "--others", "--exclude-standard"))
}

func TestCargoWorkspace(t *testing.T) {
	need(t, "cargo", "cargo-clippy", "rustfmt", "actionlint")
	const base = "crates/base/src/lib.rs"
	manifest := func(name, rest string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n" + rest
	}
	p := newProject(t, files{
		".gitignore":             "/target\n",
		"Makefile":               "lint:\n\tcargo fmt --check\n\tcargo clippy -- -D warnings\n",
		"Cargo.toml":             "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"\n",
		"crates/base/Cargo.toml": manifest("base", ""),
		base:                     "pub const NAME: &str = \"base\";\n\npub fn double(n: u32) -> u32 {\n    n * 2\n}\n\n#[test]\nfn doubles() {\n    assert_eq!(double(3), 6);\n}\n",
		"crates/app/Cargo.toml":  manifest("app", "[dependencies]\nbase = { path = \"../base\" }\n"),
		"crates/app/src/lib.rs":  "pub use base::NAME;\n\n#[test]\nfn is_named() {\n    assert_eq!(NAME, \"base\");\n}\n",
		"crates/lone/Cargo.toml": manifest("lone", ""),
		"crates/lone/src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!([1, 2].iter().sum::<u8>(), 3);\n}\n",
	})
	p.must("cargo", "generate-lockfile", "--offline")
	p.init("--ci", "github")
	p.must("actionlint")
	p.must("checks", "doctor")
	assert.NotContains(t, p.Read("checks.yaml"), "tolerate")

	for _, tc := range []struct {
		name, old, replacement string
		rung                   int
		finding                string
	}{
		{"a type error", "n * 2", `"two"`, 1, "clippy " + base},
		{"a warning that the project denies", "n * 2", "return n * 2;", 1, "clippy " + base},
		{"formatting", "n * 2", "n*2", 1, "format " + base},
		{"a failing test", "n * 2", "n * 3", 2, "test " + base},
		{"a dependent no longer compiles", "NAME", "TITLE", 2, "clippy-dependents crates/app/src/lib.rs"},
		{"a dependent's test", `"base"`, `"other"`, 3, "test-dependents crates/app/src/lib.rs"},
	} {
		p.story(t, tc.name, func(_ *testing.T, p *project) {
			p.edit(base, tc.old, tc.replacement)
			p.run(failed).failsAt(tc.rung, tc.finding)
		})
	}
	p.story(t, "a good change leaves other crates alone", func(t *testing.T, p *project) {
		p.edit(base, "n * 2", "n + n")
		o := p.run(passed)
		assert.Equal(t, 1, o.passedTests("test"))
		assert.Equal(t, 1, o.passedTests("test-dependents"))
		assert.Equal(t, 3, p.run(passed, "--rungs", "4").passedTests("test-all"))
	})
}

func TestGoServiceWithNpmFrontEnd(t *testing.T) {
	need(t, "golangci-lint", "npm", "actionlint")
	p := newProject(t, files{
		".gitignore":               "node_modules/\n",
		".golangci.yml":            "version: \"2\"\n",
		"go.mod":                   "module shop\n\ngo 1.25\n",
		"price/price.go":           "package price\n\nconst Unit = \"cent\"\n",
		"price/testdata/want":      "cent",
		"price/price_test.go":      "package price\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestUnit(t *testing.T) {\n\tif want, _ := os.ReadFile(\"testdata/want\"); string(want) != Unit {\n\t\tt.Fatal(Unit)\n\t}\n}\n",
		"web app/src/sum.js":       "exports.sum = (a, b) => a + b;\n",
		"web app/src/sum.test.js":  "const { sum } = require(\"./sum\");\n\ntest(\"sums\", () => expect(sum(1, 2)).toBe(3));\n",
		"web app/eslint.config.js": "module.exports = [{ rules: { \"no-var\": \"error\" } }];\n",
	})
	p.writeJSON("web app/package.json", object{
		"name": "web", "scripts": object{"test": "jest --watch", "lint": "eslint . && prettier --check ."},
		"devDependencies": linked(t, "file:", "eslint", "jest", "prettier"),
	})
	p.must("npm", "install", "--prefix", "web app", "--offline", "--ignore-scripts", "--no-audit", "--no-package-lock")
	p.init("--ci", "github")
	p.must("actionlint")
	p.must("checks", "doctor")
	assert.NotContains(t, p.Read("checks.yaml"), "tolerate")

	p.story(t, "Go's test data", func(t *testing.T, p *project) {
		p.Write(files{"price/testdata/want": "euro"})
		o := p.run(failed).failsAt(2, "go-test price/price_test.go")
		assert.Equal(t, staircase.StatusSkipped, o.Check("web-app-test").Status)
	})
	p.story(t, "golangci-lint", func(_ *testing.T, p *project) {
		p.edit("price/price.go", "const", "func unused() {}\n\nconst")
		p.run(failed).failsAt(2, "go-lint price/price.go")
	})
	p.story(t, "eslint and prettier", func(_ *testing.T, p *project) {
		p.edit("web app/src/sum.js", "exports", "var  unused;\nexports")
		p.run(failed).failsAt(1, "web-app-lint web app/src/sum.js", "web-app-format web app/src/sum.js")
	})
	p.story(t, "jest", func(t *testing.T, p *project) {
		p.edit("web app/src/sum.js", "a + b", "a - b")
		o := p.run(failed).failsAt(2, "web-app-test web app/src/sum.test.js")
		assert.Equal(t, staircase.StatusSkipped, o.Check("go-test").Status)
	})
}
