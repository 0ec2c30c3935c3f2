package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/scope"
)

func npmTree() files {
	return files{
		"package.json":                        `{"name": "top", "devDependencies": {"core": "workspace:*"}}`,
		"pnpm-workspace.yaml":                 "\ufeffpackages:\r\n  - 'libs/**' # all of them\r\n  - ./apps/*/\r\n  - '!**/test/**'\r\n",
		"pnpm-lock.yaml":                      "lock",
		"tsconfig.json":                       "{}",
		"libs/core/package.json":              "\ufeff" + `{"name": "core"}`,
		"libs/core/src/index.ts":              "core",
		"libs/core/test/sample/package.json":  "not JSON",
		"libs/core-utils/package.json":        `{"name": "core-utils"}`,
		"libs/ui/package.json":                `{"name": "@x/ui", "peerDependencies": {"core": "^1"}}`,
		"libs/ui/button.tsx":                  "button",
		"libs/ui/icons/package.json":          `{"name": "icons"}`,
		"libs/ui/node_modules/z/package.json": `{"name": "z"}`,
		"apps/web/package.json":               `{"name": "web", "devDependencies": {"kit": "workspace:@x/ui@*"}}`,
		"apps/cli/package.json":               `{"dependencies": {"pictures": "link:../../libs/ui/icons", "u": "npm:core-utils@1"}}`,
		"website/package.json":                `{"name": "site", "dependencies": {"core": "1"}}`,
	}
}

func TestNPMSelection(t *testing.T) {
	assert.Equal(t, "apps/cli apps/web libs/core libs/core-utils libs/ui libs/ui/icons", dirs(indexOf(npmTree()).All(scope.NPM).Changed))
	tell(t, npmTree(), scope.NPM, scope.Options{}, []story{
		{name: "through peer, dev and alias", touch: "libs/core/src/index.ts", changed: "libs/core", dependents: "apps/web libs/ui"},
		{name: "by path, in a nested package", touch: "libs/ui/icons/a.svg", changed: "libs/ui/icons", dependents: "apps/cli"},
		{name: "a longer name is another package", touch: "libs/core-utils/a.ts", changed: "libs/core-utils", dependents: "apps/cli"},
		{name: "a member's manifest", touch: "libs/ui/package.json", changed: "libs/ui", dependents: "apps/web"},
		{name: "a fixture's manifest", touch: "libs/core/test/sample/package.json", changed: "libs/core", dependents: "apps/web libs/ui"},
		{name: "deleted file", remove: "libs/ui/button.tsx", changed: "libs/ui", dependents: "apps/web"},
		{name: "deleted package", remove: "libs/core/package.json libs/core/src/index.ts", dependents: "apps/web libs/ui"},
		{name: "deleted nested manifest", remove: "libs/ui/icons/package.json", changed: "libs/ui", dependents: "apps/cli apps/web"},
		{name: "package given a new name", write: files{"libs/core/package.json": `{"name": "kernel"}`}, changed: "libs/core", dependents: "apps/web libs/ui"},
		{name: "moved file", remove: "libs/ui/button.tsx", write: files{"apps/cli/button.tsx": "button"}, changed: "apps/cli libs/ui", dependents: "apps/web"},
		{name: "cycle", write: files{"libs/core/package.json": `{"name": "core", "dependencies": {"web": "*"}}`}, changed: "libs/core", dependents: "apps/web libs/ui"},
		{name: "shared settings", touch: "tsconfig.json", widened: "no package owns tsconfig.json"},
		{name: "lockfile", touch: "pnpm-lock.yaml", widened: "pnpm-lock.yaml changed"},
		{name: "top manifest", touch: "package.json", widened: "package.json changed"},
		{name: "malformed member", write: files{"libs/ui/package.json": "{"}, widened: "libs/ui/package.json cannot be read"},
	})
}

func TestNPMLayouts(t *testing.T) {
	for name, tc := range map[string]struct {
		tree files
		want string
	}{
		"npm":           {files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": "{}", "p/a/b/package.json": "{}"}, "p/a"},
		"yarn":          {files{"package.json": `{"workspaces": {"packages": ["p/*"]}}`, "p/a/package.json": "{}"}, "p/a"},
		"top has code":  {files{"package.json": `{"workspaces": ["p/*"]}`, "src/a.ts": "", "p/a/package.json": "{}"}, ". p/a"},
		"top is listed": {files{"package.json": `{"workspaces": [".", "p/*"]}`, "p/a/package.json": "{}"}, ". p/a"},
		"settings only": {files{"package.json": "{}", "pnpm-workspace.yaml": "onlyBuiltDependencies: [esbuild]"}, "."},
		"in a folder":   {files{"js/package.json": `{"workspaces": ["*"]}`, "js/a/package.json": "{}"}, "js/a"},
		"side by side":  {files{"a/package.json": "{}", "b/package.json": "{}", "b/fixtures/c/package.json": "{}"}, "a b"},
	} {
		assert.Equal(t, tc.want, dirs(indexOf(tc.tree).All(scope.NPM).Changed), name)
	}
	tell(t, files{"package.json": "{}", "demo/package.json": "{}"}, scope.NPM, scope.Options{}, []story{
		{name: "nested without a workspace", touch: "demo/a.js", changed: "demo", dependents: "."},
		{name: "the top package owns its sources", touch: "src/a.js", changed: "."},
		{name: "but not shared code", touch: "shared/a.js", widened: "no package owns"},
	})
}

func cargoTree() files {
	return files{
		"Cargo.toml": `
[package]
name = "app"
[dependencies]
net.workspace = true
[workspace]
members = ["crates/*"]
exclude = ["crates/apart", "fuzz"]
[workspace.dependencies]
net = { path = "crates/net" }
[patch.crates-io]
upstream = { path = "vendor/upstream" }`,
		"src/main.rs":                "main",
		"crates/base/Cargo.toml":     "[package]\r\nname = \"base\"\r\nversion.workspace = true",
		"crates/net/Cargo.toml":      "[package]\nname = \"net\"\n[target.'cfg(unix)'.dependencies]\nb = { package = \"base\", path = \"../base\" }\n[dev-dependencies]\nmock = { path = \"../mock\" }",
		"crates/mock/Cargo.toml":     "[package]\nname = \"mock\"\n[build-dependencies.gen]\npath = \"../../tools/gen\"\n[dependencies]\nbase = \"1\"",
		"crates/apart/Cargo.toml":    "[package]\nname = \"apart\"",
		"tools/gen/Cargo.toml":       "[package]\nname = \"gen\"",
		"tools/stray/Cargo.toml":     "[package]\nname = \"stray\"",
		"vendor/upstream/Cargo.toml": "[package]\nname = \"upstream\"",
		"fuzz/Cargo.toml":            "[package]\nname = \"fuzz\"\n[package.metadata]\ncargo-fuzz = true\n[dependencies]\nbase = { path = \"../crates/base\" }",
	}
}

func TestCargoSelection(t *testing.T) {
	assert.Subset(t, indexOf(cargoTree()).All(scope.Cargo).Changed, []verifier.Package{
		{Dir: "crates/net", Name: "net", Graph: "cargo", Root: "."},
		{Dir: "crates/apart", Name: "apart", Graph: "cargo", Root: "crates/apart"},
	})
	tell(t, cargoTree(), scope.Cargo, scope.Options{}, []story{
		{name: "renamed, for a target, inherited", touch: "crates/base/src/lib.rs", changed: "crates/base", dependents: ". crates/net"},
		{name: "a dev-dependency goes no further", touch: "crates/mock/src/lib.rs", changed: "crates/mock", dependents: "crates/net"},
		{name: "a member only by being needed", touch: "tools/gen/src/lib.rs", changed: "tools/gen", dependents: "crates/mock crates/net"},
		{name: "a patch", touch: "vendor/upstream/a.rs", changed: "vendor/upstream", dependents: ". crates/base crates/mock crates/net tools/gen"},
		{name: "the top crate", touch: "src/main.rs", changed: "."},
		{name: "deleted crate", remove: "crates/base/Cargo.toml", dependents: ". crates/net"},
		{name: "a crate that cargo refuses", touch: "tools/stray/src/lib.rs", widened: "no package owns"},
		{name: "shared settings", touch: ".cargo/config.toml", widened: "no package owns"},
		{name: "lockfile", touch: "Cargo.lock", widened: "Cargo.lock changed"},
		{name: "malformed", write: files{"crates/net/Cargo.toml": "[package"}, widened: "crates/net/Cargo.toml cannot be read"},
	})
}

func pythonTree() files {
	return files{
		"pyproject.toml":           "[project]\nname = \"top-app\"\n[tool.uv.workspace]\nmembers = [\"libs/*\"]\n[tool.uv.sources]\nacme-core = { workspace = true }",
		"libs/core/pyproject.toml": "[project]\nname = \"Acme_Core\"",
		"libs/api/pyproject.toml":  "[project]\nname = \"api\"\ndependencies = [\"acme.core[fast]>=1; python_version > '3'\"]",
		"libs/kit/pyproject.toml":  "[project]\nname = \"kit\"\n[dependency-groups]\ndev = [\"api\", {include-group = \"x\"}]",
		"poet/pyproject.toml":      "[tool.poetry]\nname = \"poet\"\n[tool.poetry.group.dev.dependencies]\nanything = { path = \"../old\" }",
		"old/setup.py":             "from setuptools import setup\nsetup(name='old-lib', install_requires=['kit>=1'])",
		"cfg/setup.cfg":            "[metadata]\r\nname = cfg\r\n[options]\r\ninstall_requires =\r\n    old_lib\r\n",
		"svc/pyproject.toml":       "[project]\nname = \"svc\"\ndynamic = [\"dependencies\"]",
		"svc/requirements.txt":     "# not poet\n-e ../cfg",
		"svc/app/setup.py":         "def setup(app): ...",
		"lint/pyproject.toml":      "[tool.ruff]",
	}
}

func TestPythonSelection(t *testing.T) {
	all := indexOf(pythonTree()).All(scope.Python).Changed
	assert.Equal(t, ". cfg libs/api libs/core libs/kit old poet svc", dirs(all))
	assert.Contains(t, all, verifier.Package{Dir: "libs/core", Name: "Acme_Core", Graph: "python", Root: "."})
	tell(t, pythonTree(), scope.Python, scope.Options{}, []story{
		{name: "every kind of manifest", touch: "libs/core/a.py", changed: "libs/core", dependents: "cfg libs/api libs/kit old poet svc"},
		{name: "a comment is no dependency", touch: "poet/a.py", changed: "poet"},
		{name: "the top project's code", touch: "top_app/a.py", changed: "."},
		{name: "deleted project", remove: "old/setup.py", dependents: "cfg poet svc"},
		{name: "a shared conftest", touch: "conftest.py", widened: "no package owns conftest.py"},
		{name: "shared requirements", touch: "requirements-dev.txt", widened: "requirements-dev.txt changed"},
		{name: "lockfile", touch: "uv.lock", widened: "uv.lock changed"},
		{name: "malformed", write: files{"libs/api/pyproject.toml": "["}, widened: "libs/api/pyproject.toml cannot be read"},
	})
}
