package python

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

const sources = "**/*.{py,pyi}"

var proposals = language.Init{
	Propose: propose, Automation: []string{"{tox.ini,noxfile.py}"}, Caches: []string{"__pycache__", "*/pyvenv.cfg"},
}

func propose(r *language.Repo) []*language.Site {
	sites := r.Sites(func(p verifier.Package) string {
		switch {
		case r.IsSample(p.Dir):
			return ""
		case p.Root != p.Dir || r.Has(p.Dir, "{uv,poetry,pdm,Pipfile}.lock") || r.OnDisk(p.Dir, ".venv"):
			return p.Root
		}
		return "." // with no environment of its own, it shares the repository's
	})
	if len(sites) == 0 && r.Has(".", sources) {
		sites = []*language.Site{{Repo: r, Dir: "."}}
	}
	for _, s := range sites {
		newSite(s).addChecks()
	}
	return sites
}

// A site also knows how its tools are reached.
type site struct {
	*language.Site
	dirs     []string // its own, and its members'
	prefix   string   // comes before a tool's name
	settings string   // the text of the manifests and requirements
	tools    []string
	env      map[string]string // for the tools that import the code
}

func newSite(s *language.Site) *site {
	p := &site{Site: s, dirs: slices.Compact(append([]string{s.Dir}, s.Members...)), env: map[string]string{}}
	for _, dir := range p.dirs {
		for _, file := range s.Find(dir, "{pyproject.toml,setup.cfg,setup.py,tox.ini,Pipfile}",
			"*requirements*.{txt,in}", "requirements/*") {
			p.settings += s.Text(file) + "\n"
		}
	}
	// Where git does not ignore bytecode, it would join the change.
	if !s.Ignored(path.Join(s.Dir, "any", "__pycache__", "any.pyc")) {
		p.env["PYTHONDONTWRITEBYTECODE"] = "1"
	}
	p.chooseEnvironment()
	return p
}

func (p *site) chooseEnvironment() {
	for _, m := range []struct{ lock, program, prefix, setup string }{
		{"uv.lock", "uv", "uv run --no-sync ", "uv sync --frozen --all-packages"},
		{"poetry.lock", "poetry", "poetry run ", "poetry install"},
		{"pdm.lock", "pdm", "pdm run ", "pdm sync"},
		{"Pipfile.lock", "pipenv", "pipenv run ", "pipenv sync --dev"},
	} {
		if !p.Has(p.Dir, m.lock) {
			continue
		}
		if p.Installed(m.program) {
			p.prefix, p.Setup = m.prefix, m.setup
			p.Steps = []language.Step{{Run: "pipx install " + m.program}}
			return
		}
		p.Notes = append(p.Notes, m.program+" is not installed, so the Python checks do not use "+path.Join(p.Dir,
			m.lock))
	}
	for _, venv := range []string{".venv", "venv"} {
		if p.OnDisk(p.Dir, venv, "bin") {
			p.prefix, p.Setup = venv+"/bin/", "python3 -m venv "+venv+" && "+venv+"/bin/"
			return
		}
	}
	// An editable install would go on importing the user's own checkout when
	// a check runs in a second one.
	var roots []string
	for _, dir := range p.dirs {
		if p.Has(dir, "src/"+sources) && !p.Has(dir, "src/__init__.py") {
			dir = path.Join(dir, "src")
		}
		roots = append(roots, paths.Relative(p.Dir, dir))
	}
	p.env["PYTHONPATH"] = strings.Join(roots, ":")
}

// uses reports whether the repository configures, requires or runs a tool.
func (p *site) uses(tool string, files ...string) bool {
	named := regexp.MustCompile(`(?m)^[^#\n]*\b` + tool + `\b`)
	return named.MatchString(p.settings) || named.MatchString(p.Automation) || p.Has(p.Dir, files...)
}

func (p *site) command(tool, args string) string {
	if !slices.Contains(p.tools, tool) {
		p.tools = append(p.tools, tool)
	}
	return p.prefix + tool + " " + args
}

func (p *site) addChecks() {
	p.addLinters()
	p.addTypeCheck()
	p.addTests()
	switch {
	case strings.HasSuffix(p.prefix, "/bin/"):
		p.Setup += p.pipInstall()
	case p.prefix == "":
		p.Steps = []language.Step{
			{Uses: "actions/setup-python@v6", With: map[string]string{"python-version": "3.x"}},
			{Run: p.FromRoot(p.pipInstall())},
		}
	case strings.HasPrefix(p.prefix, "poetry ") && p.lacksPackage():
		p.Setup += " --no-root"
	case strings.HasPrefix(p.prefix, "uv "):
		p.Setup += p.toolExtras()
		p.Add(language.Check{Rung: 3, ID: "lockfile", Run: "uv lock --check", Parser: "exit-status",
			Files: []string{p.Below("**/{pyproject.toml,uv.lock}")}})
	}
}

// A manifest is what init reads of a pyproject.toml.
type manifest struct {
	Project struct {
		Name   string           `toml:"name"`
		Extras map[string][]any `toml:"optional-dependencies"`
	} `toml:"project"`
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry struct {
			Name     string `toml:"name"`
			Packages []any  `toml:"packages"`
		} `toml:"poetry"`
	} `toml:"tool"`
}

func (p *site) manifest(dir string) (m manifest) {
	_ = toml.Unmarshal([]byte(p.Text(dir, "pyproject.toml")), &m) // what did decode is evidence enough
	return m
}

// toolExtras returns uv's flags for the extras and groups that hold the checks'
// tools. Asking for all of them would fail where two conflict.
func (p *site) toolExtras() string {
	var flags []string
	add := func(flag string, lists map[string][]any) {
		for name, requirements := range lists {
			if text.ContainsAny(fmt.Sprint(requirements), p.tools...) {
				flags = append(flags, flag+text.ShellQuote(name))
			}
		}
	}
	for _, dir := range p.dirs {
		m := p.manifest(dir)
		delete(m.Groups, "dev") // it is installed unasked
		add(" --extra=", m.Project.Extras)
		add(" --group=", m.Groups)
	}
	slices.Sort(flags)
	return strings.Join(slices.Compact(flags), "")
}

// lacksPackage reports an application that Poetry would fail to install as a package.
func (p *site) lacksPackage() bool {
	m := p.manifest(p.Dir)
	name := strings.ToLower(cmp.Or(m.Project.Name, m.Tool.Poetry.Name))
	module := language.Literal(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	return m.Tool.Poetry.Packages == nil && !p.Has(p.Dir, "{,src/}"+module+".py", "{,src/}"+module+"/**")
}

func (p *site) pipInstall() string {
	words := []string{"pip install"}
	for _, file := range p.Find(p.Dir, "{requirements,*-requirements,requirements[-_]{dev,test,tests}}.txt") {
		words = append(words, "-r "+text.ShellQuote(paths.Relative(p.Dir, file)))
	}
	for _, dir := range p.Members {
		words = append(words, "-e "+text.ShellQuote(strings.TrimSuffix("./"+paths.Relative(p.Dir, dir), "/.")))
	}
	return strings.Join(append(words, p.tools...), " ")
}

func (p *site) addLinters() {
	runsRuffFormat := p.Automates("ruff format", "ruff-format")
	switch {
	case p.uses("ruff", "**/{ruff,.ruff}.toml"):
		p.AddLinter(language.Check{ID: "lint", Run: p.command("ruff",
			"check --output-format json --force-exclude --no-fix"+p.flagsOf("ruff check")), Parser: "ruff-json"},
			sources)
		if runsRuffFormat || strings.Contains(p.settings, "[tool.ruff.format]") {
			p.AddLinter(language.Check{ID: "format", Run: p.command("ruff",
				"format --check --output-format json --force-exclude"), Parser: "ruff-json",
				Fix: p.command("ruff", "format --force-exclude")}, sources)
		}
	case p.uses("flake8", ".flake8"):
		p.AddLinter(language.Check{ID: "lint", Run: p.command("flake8", "--format=default"+p.flagsOf("flake8")),
			Parser: "gnu"}, "**/*.py")
	}
	// One that only pre-commit installs could not be run.
	if p.Automates("id: black\n", "black --check") && !runsRuffFormat && p.Installed("black") && p.prefix == "" {
		p.AddLinter(language.Check{ID: "format", Run: p.command("black", "--check"), Fix: p.command("black", "--quiet"),
			Parser: "regex", Pattern: `^(?:would reformat|error: cannot format) (?P<file>.+?\.pyi?)(?:: (?P<message>.+))?$`}, sources)
	}
}

// flagsOf returns the flags that choose a tool's rules, if all the repository's calls
// agree on them. Without them, a check would fail what the project's own CI passes.
func (p *site) flagsOf(tool string) string {
	const valued command.Names = "--ignore --extend-ignore --select --extend-select --*line-length --max-complexity"
	isValue := regexp.MustCompile(`^[\w,]+$`).MatchString
	var choices []string
	for _, call := range regexp.MustCompile(`(?m)^.*\b`+tool+` [^&|;\n]*`).FindAllString(p.Automation, -1) {
		words, flags := strings.Fields(call), ""
		for i, word := range words {
			name, value, joined := strings.Cut(word, "=")
			if !joined && i+1 < len(words) {
				value = words[i+1]
			}
			if valued.Match(name) && isValue(value) {
				flags += " " + name + "=" + value
			} else if word == "--strict" || word == "--ignore-missing-imports" {
				flags += " " + word
			}
		}
		if !text.ContainsAny(call, "--exit-zero", "install", "name:") {
			choices = append(choices, flags)
		}
	}
	if choices = slices.Compact(choices); len(choices) == 1 {
		return choices[0]
	}
	return ""
}

func (p *site) addTypeCheck() {
	c, whole := language.Check{Rung: 1, ID: "typecheck", Env: p.env}, ""
	switch {
	case p.uses("mypy", "**/{mypy,.mypy}.ini"):
		c.Run, c.Parser = p.command("mypy", "--output json"+p.flagsOf("mypy")), "mypy-json"
		namesFiles := regexp.MustCompile(`(?m)^(\[mypy\]|\[tool\.mypy\])\n([^\[\n].*\n|\n)*(files|packages|modules)\s*=`)
		var settings string
		for _, file := range []string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"} {
			settings += p.Text(p.Dir, file)
		}
		if !namesFiles.MatchString(settings) {
			whole = " " + cmp.Or(p.topPackages(), ".")
		}
	case p.uses("pyright", "**/pyrightconfig.json"):
		c.Run, c.Parser = p.command("pyright", "--outputjson"), "pyright-json"
	default:
		return
	}
	// A project at the top holds the others, so it cannot be named alone.
	if p.Split() && !slices.Contains(p.Members, p.Dir) {
		c.Run += " " + language.OnePackage
		p.AddScoped(c)
		return
	}
	c.Run += whole
	p.AddWhole(c)
}

// topPackages names what to type-check when "." would take in projects whose
// modules clash, as every setup.py does with every other.
func (p *site) topPackages() string {
	if !p.Crowded && !p.Split() {
		return ""
	}
	var words []string
	for _, dir := range p.Members {
		for _, file := range p.Find(dir, "{,src/}*/__init__.py") {
			if pkg := path.Dir(file); !p.IsSample(pkg) && !strings.HasPrefix(path.Base(pkg), "test") {
				words = append(words, text.ShellQuote("./"+paths.Relative(p.Dir, pkg)))
			}
		}
	}
	return strings.Join(words, " ")
}

func (p *site) addTests() {
	const tests = "**/{test_*,*_test}.py"
	if !p.Has(p.Dir, tests) && !p.uses("pytest", "pytest.ini") {
		return
	}
	if !p.uses("pytest", "pytest.ini", "**/conftest.py") && p.importsUnittest(tests) {
		start := ""
		if p.Has(p.Dir, "tests/test_*.py") && !p.Has(p.Dir, "tests/__init__.py") {
			start = " -s tests"
		}
		p.AddWhole(language.Check{Rung: 2, ID: "test", Run: p.prefix + "python3 -m unittest discover" + start,
			Parser: "exit-status", Env: p.env})
		return
	}
	c := language.Check{Rung: 2, ID: "test", Run: p.command("pytest",
		"--junitxml={report} -o junit_family=xunit1 -o verbosity_assertions=2 --maxfail=0"), Parser: "junit-xml", Env: p.env}
	if !p.Split() {
		p.AddTests(c)
		return
	}
	if strays := p.Strays(tests); strays != "" {
		p.Add(language.Check{Rung: 3, ID: "test-shared", Run: c.Run + " " + strays, Parser: c.Parser, Env: p.env,
			Why: "Tests outside the packages may use any of them."})
	}
	c.Run += " " + language.OnePackage
	p.AddScoped(c)
}

func (p *site) importsUnittest(tests string) bool {
	files := p.Find(p.Dir, tests)
	return len(files) > 0 && !slices.ContainsFunc(files,
		func(file string) bool { return !strings.Contains(p.Text(file), "TestCase") })
}
