package scaffold

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/scope"
)

const pythonSources = "**/*.{py,pyi}"

func pythonSites(r *repo) []*site {
	sites := r.sites(scope.Python, func(p verifier.Package) string {
		switch {
		case isSample(p.Dir):
			return ""
		case p.Root != p.Dir || r.has(p.Dir, "{uv,poetry,pdm,Pipfile}.lock") || r.onDisk(p.Dir, ".venv"):
			return p.Root
		}
		return "." // with no environment of its own, it shares the repository's
	})
	if len(sites) == 0 && r.has(".", pythonSources) {
		sites = []*site{{repo: r, graph: scope.Python, dir: "."}}
	}
	for _, s := range sites {
		newPython(s).addChecks()
	}
	return sites
}

// python is a site and how its tools are reached.
type python struct {
	*site
	prefix   string // comes before a tool's name
	settings string // the text of the manifests and requirements
	tools    []string
	env      map[string]string // for the tools that import the code
}

func newPython(s *site) *python {
	p := &python{site: s}
	for _, dir := range slices.Compact(append([]string{s.dir}, s.members...)) {
		for _, file := range s.matching(below(dir, "{pyproject.toml,setup.cfg,setup.py,tox.ini,Pipfile,*requirements*.{txt,in},requirements/*}")) {
			p.settings += s.read(file) + "\n"
		}
	}
	// Bytecode is trusted by size and whole seconds, so it can outlive a quick
	// edit; and where git does not ignore it, it would join the change.
	p.env = map[string]string{"PYTHONDONTWRITEBYTECODE": "1"}
	p.chooseEnvironment()
	return p
}

func (p *python) chooseEnvironment() {
	for _, m := range []struct{ lock, program, prefix, setup string }{
		{"uv.lock", "uv", "uv run --no-sync ", "uv sync --frozen --all-packages"},
		{"poetry.lock", "poetry", "poetry run ", "poetry install"},
		{"pdm.lock", "pdm", "pdm run ", "pdm sync"},
		{"Pipfile.lock", "pipenv", "pipenv run ", "pipenv sync --dev"},
	} {
		if !p.has(p.dir, m.lock) {
			continue
		}
		if onPath(m.program) {
			p.prefix, p.setup = m.prefix, m.setup
			p.steps = []string{"- run: pipx install " + m.program}
			return
		}
		p.notes = append(p.notes, m.program+" is not installed, so the Python checks do not use "+path.Join(p.dir, m.lock))
	}
	for _, venv := range []string{".venv", "venv"} {
		if p.onDisk(p.dir, venv, "bin") {
			p.prefix, p.setup = venv+"/bin/", "python3 -m venv "+venv+" && "+venv+"/bin/"
			return
		}
	}
	// An editable install would go on importing the user's own checkout when
	// a check runs in a second one.
	var roots []string
	for _, dir := range slices.Compact(append([]string{p.dir}, p.members...)) {
		if p.has(dir, "src/"+pythonSources) && !p.has(dir, "src/__init__.py") {
			dir = path.Join(dir, "src")
		}
		roots = append(roots, relative(p.dir, dir))
	}
	p.env["PYTHONPATH"] = strings.Join(roots, ":")
}

// uses reports whether the repository configures, requires or runs a tool.
func (p *python) uses(tool string, files ...string) bool {
	named := regexp.MustCompile(`(?m)^[^#\n]*\b` + tool + `\b`)
	return named.MatchString(p.settings) || named.MatchString(p.automation) || p.has(p.dir, files...)
}

func (p *python) command(tool, args string) string {
	if !slices.Contains(p.tools, tool) {
		p.tools = append(p.tools, tool)
	}
	return p.prefix + tool + " " + args
}

func (p *python) addChecks() {
	p.addLinters()
	p.addTypeCheck()
	p.addTests()
	switch {
	case strings.HasSuffix(p.prefix, "/bin/"):
		p.setup += p.pipInstall()
	case p.prefix == "":
		p.steps = []string{"- uses: actions/setup-python@v6\n  with:\n    python-version: \"3.x\"", "- run: " + scalar(p.fromRoot(p.pipInstall()))}
	case strings.HasPrefix(p.prefix, "uv "):
		p.add(check{rung: 3, id: "lockfile", run: "uv lock --check", parser: "exit-status", files: []string{below(p.dir, "**/{pyproject.toml,uv.lock}")}})
	}
}

func (p *python) pipInstall() string {
	words := []string{"pip install"}
	for _, file := range p.matching(below(p.dir, "{requirements,*-requirements,requirements[-_]{dev,test,tests}}.txt")) {
		words = append(words, "-r "+text.ShellQuote(relative(p.dir, file)))
	}
	for _, dir := range p.members {
		words = append(words, "-e "+text.ShellQuote(strings.TrimSuffix("./"+relative(p.dir, dir), "/.")))
	}
	return strings.Join(append(words, p.tools...), " ")
}

func (p *python) addLinters() {
	switch {
	case p.uses("ruff", "**/{ruff,.ruff}.toml"):
		p.addLinter(check{id: "lint", run: p.command("ruff", "check --output-format json --force-exclude --no-fix"), parser: "ruff-json"},
			pythonSources, "**/{ruff.toml,.ruff.toml,pyproject.toml}")
		if p.automates("ruff format", "ruff-format") || strings.Contains(p.settings, "[tool.ruff.format]") {
			p.addLinter(check{id: "format", run: p.command("ruff", "format --check --output-format json --force-exclude"), parser: "ruff-json"}, pythonSources, "")
		}
	case p.uses("flake8", ".flake8"):
		p.addLinter(check{id: "lint", run: p.command("flake8", "--format=default"), parser: "gnu"}, "**/*.py", "{.flake8,setup.cfg,tox.ini}")
	}
}

func (p *python) addTypeCheck() {
	c, whole := check{rung: 1, id: "typecheck", env: p.env}, ""
	switch {
	case p.uses("mypy", "**/{mypy,.mypy}.ini"):
		c.run, c.parser = p.command("mypy", "--output json"), "mypy-json"
		if !regexp.MustCompile(`(?m)^(\[mypy\]|\[tool\.mypy\])\n([^\[\n].*\n|\n)*(files|packages|modules)\s*=`).MatchString(
			p.read(p.dir, "mypy.ini") + p.read(p.dir, ".mypy.ini") + p.read(p.dir, "pyproject.toml") + p.read(p.dir, "setup.cfg")) {
			whole = " " + cmp.Or(p.topPackages(), ".")
		}
	case p.uses("pyright", "**/pyrightconfig.json"):
		c.run, c.parser = p.command("pyright", "--outputjson"), "pyright-json"
	default:
		return
	}
	// A project at the top holds the others, so it cannot be named alone.
	if p.split() && !slices.Contains(p.members, p.dir) {
		c.run += " " + onePackage
		p.addScoped(c)
		return
	}
	c.run += whole
	p.addWhole(c)
}

// topPackages names what to type-check when "." would take in projects whose
// modules clash, as every setup.py does with every other.
func (p *python) topPackages() string {
	if !p.crowded && !p.split() {
		return ""
	}
	var words []string
	for _, dir := range p.members {
		for _, file := range p.matching(below(dir, "{,src/}*/__init__.py")) {
			if pkg := path.Dir(file); !isSample(pkg) && !strings.HasPrefix(path.Base(pkg), "test") {
				words = append(words, text.ShellQuote("./"+relative(p.dir, pkg)))
			}
		}
	}
	return strings.Join(words, " ")
}

func (p *python) addTests() {
	const tests = "**/{test_*,*_test}.py"
	if !p.has(p.dir, tests) && !p.uses("pytest", "pytest.ini") {
		return
	}
	if !p.uses("pytest", "pytest.ini", "**/conftest.py") && p.importsUnittest(tests) {
		start := ""
		if p.has(p.dir, "tests/test_*.py") && !p.has(p.dir, "tests/__init__.py") {
			start = " -s tests"
		}
		p.addWhole(check{rung: 2, id: "test", run: p.prefix + "python3 -m unittest discover" + start, parser: "exit-status", env: p.env})
		return
	}
	c := check{rung: 2, id: "test", run: p.command("pytest", "--junitxml={report} -o junit_family=xunit1 --maxfail=0"), parser: "junit-xml", env: p.env}
	if !p.split() {
		p.addWhole(c)
		return
	}
	if strays := p.strays(tests); strays != "" {
		p.add(check{rung: 3, id: "test-shared", run: c.run + " " + strays, parser: c.parser, env: p.env, why: "Tests outside the packages may use any of them."})
	}
	c.run += " " + onePackage
	p.addScoped(c)
}

func (p *python) importsUnittest(tests string) bool {
	files := p.matching(below(p.dir, tests))
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !strings.Contains(p.read(file), "TestCase") })
}
