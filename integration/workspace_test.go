//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The workspace has 40 packages in four layers: gen; core, which uses it; the
// libraries p01 to p12, which use core; and the applications p13 to p38, which
// use one library each. So p05 has two dependents, p17 and p29.
const (
	libraries    = 12
	applications = 26

	library     = "packages/p05/src/index.ts"
	libraryTest = "packages/p05/src/index.test.ts"
)

// pipeline is all that the workspace's own CI would run.
const pipeline = "eslint . && pnpm --recursive run typecheck && vitest run && make gen && git diff --exit-code -- gen/ && pnpm install --frozen-lockfile"

// nodeModules returns the directory in which the JavaScript tools are.
func nodeModules(tb testing.TB) string {
	tb.Helper()
	need(tb, "node", "pnpm", "eslint", "tsc", "vitest", "jest", "prettier", "make")
	tsc, err := exec.LookPath("tsc")
	require.NoError(tb, err)
	tsc, err = filepath.EvalSymlinks(tsc)
	require.NoError(tb, err)
	return filepath.Dir(filepath.Dir(filepath.Dir(tsc))) // node_modules/typescript/bin/tsc
}

// linked returns dependencies on the installed tools that need no registry.
func linked(tb testing.TB, protocol string, names ...string) map[string]string {
	tb.Helper()
	dependencies := map[string]string{}
	for _, name := range names {
		dependencies[name] = protocol + filepath.Join(nodeModules(tb), name)
	}
	return dependencies
}

type object = map[string]any

func (p *project) writeJSON(name string, value object) {
	p.T.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	require.NoError(p.T, err)
	p.Write(files{name: string(data) + "\n"})
}

// newWorkspace generates, installs and commits the pnpm workspace.
func newWorkspace(tb testing.TB) *project {
	tb.Helper()
	p := newProject(tb, files{".gitignore": "node_modules/\n*.tsbuildinfo\n", "README.md": "# Workspace\n"})
	require.NoError(tb, os.CopyFS(p.Dir, os.DirFS("testdata/pnpm")))
	p.Write(files{"tools/collect-tsc.js": readFile(tb, "../examples/collect-tsc/collect-tsc.js")})
	p.writeJSON("package.json", object{
		"private": true, "type": "module",
		"scripts":         object{"ci": pipeline},
		"devDependencies": linked(tb, "link:", "eslint", "@typescript-eslint/parser", "typescript", "vitest"),
	})
	p.addPackage("gen", "./src/user.ts")
	p.addPackage("packages/core", "./src/index.ts", "gen")
	p.addSources("core", `import type { User } from "@acme/gen";

export function greet(user: User): string {
  return user.name;
}

export function step(n: number): number {
  return n + 1;
}
`, 2)
	for i := 1; i <= libraries+applications; i++ {
		name, uses, want := fmt.Sprintf("p%02d", i), "core", 4
		if i > libraries {
			uses, want = fmt.Sprintf("p%02d", (i-1)%libraries+1), 8
		}
		p.addPackage("packages/"+name, "./src/index.ts", uses)
		source := fmt.Sprintf("import { step as previous } from \"@acme/%s\";\n\nexport function step(n: number): number {\n  return previous(n) * 2;\n}\n", uses)
		if i <= libraries {
			source += "\nexport const label = \"library\";\n"
		} else {
			source += fmt.Sprintf("\nexport { label } from \"@acme/%s\";\n", uses)
		}
		p.addSources(name, source, want)
	}
	p.must("make", "gen")
	p.must("pnpm", "install", "--offline", "--no-frozen-lockfile")
	p.Commit("Add the workspace", nil)
	return p
}

func (p *project) addPackage(dir, entry string, uses ...string) {
	dependencies := object{}
	for _, name := range uses {
		dependencies["@acme/"+name] = "workspace:*"
	}
	p.writeJSON(dir+"/package.json", object{
		"name": "@acme/" + filepath.Base(dir), "version": "1.0.0", "type": "module", "exports": entry,
		"scripts": object{"typecheck": "tsc -p ."}, "dependencies": dependencies,
	})
	p.writeJSON(dir+"/tsconfig.json", object{
		"extends": strings.Repeat("../", strings.Count(dir, "/")+1) + "tsconfig.base.json", "include": []string{"src"},
	})
}

// addSources gives a package its code and a test, which reads a fixture.
func (p *project) addSources(name, source string, want int) {
	dir := "packages/" + name + "/src/"
	test := fmt.Sprintf(`import { expect, test } from "vitest";
import { step } from "./index";

test("%s steps", async () => {
  await expect(String(step(1))).toMatchFileSnapshot("./step.txt");
});
`, name)
	if want == 8 {
		test += `
test("is labelled", async () => {
  expect((await import("./index")).label).toBe("library");
});
`
	}
	p.Write(files{dir + "index.ts": source, dir + "index.test.ts": test, dir + "step.txt": fmt.Sprint(want)})
}
