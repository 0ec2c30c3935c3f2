package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
)

// The names that a check gives with "uses:".
const (
	Vet            = "go-vet"
	Test           = "go-test"
	TestDependents = "go-test-dependents"
)

// Builtin returns the three verifiers by name. Each is [verifier.Configurable].
// They run the go command through r, or on this machine if r is nil.
func Builtin(r verifier.Runner) map[string]verifier.Verifier {
	c := check{runner: cmp.Or[verifier.Runner](r, verifier.Local{}), answers: &sync.Map{}}
	return map[string]verifier.Verifier{
		Vet:            vetter{c},
		Test:           tester{check: c},
		TestDependents: tester{check: c, dependents: true},
	}
}

// A check is the go command as one check uses it.
type check struct {
	runner  verifier.Runner
	answers *sync.Map // from the identity of a question to the go command's answer; the verifiers share it
	dir     string
	env     []string
}

// Needs implements [verifier.Scoper].
func (c check) Needs() verifier.Needs {
	return verifier.Needs{Packages: true, Dependents: true, Graph: graph.Name, Command: strings.Join(c.env, " ")}
}

// String returns the command that it stands for.
func (vetter) String() string { return "go vet" }

// String returns the command that it stands for.
func (tester) String() string { return "go test" }

// Env implements [verifier.Configurable].
func (c check) Env() []string { return c.env }

// goEnv is the go command's settings, as far as they decide a result.
type goEnv struct {
	GOFLAGS, GOVERSION, GOEXPERIMENT, GOROOT, GOTOOLDIR string
	GOOS, GOARCH, GOHOSTOS, GOHOSTARCH                  string

	Cgo string `json:"CGO_ENABLED"`
}

// A plan is what one input calls for.
type plan struct {
	check
	in    verifier.Input
	goEnv goEnv
	tree  func() *tree
}

func newPlan(c check, in verifier.Input) *plan {
	in.Scope.Packages, in.Scope.Dependents = onlyGo(in.Scope.Packages), onlyGo(in.Scope.Dependents)
	if in.Tools == nil { // so that the verifiers serve a caller that names none
		in.Tools = tools()
	}
	return &plan{check: c, in: in, tree: sync.OnceValue(func() *tree { return readTree(in.Change.After, c.env) })}
}

// loadPlan is [newPlan] with the go command's settings.
func loadPlan(ctx context.Context, c check, in verifier.Input) (*plan, error) {
	p := newPlan(c, in)
	if len(p.scoped()) == 0 || in.Dir == "" { // which "checks plan" lacks, as it may run nothing
		return p, nil
	}
	return p, p.readGoEnv(ctx, p.scoped()[0])
}

// loadPlanNow serves the methods that are given no context.
func loadPlanNow(c check, in verifier.Input) (*plan, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	in.Log = nil
	return loadPlan(ctx, c, in)
}

func (p *plan) scoped() []verifier.Package {
	return distinct(p.in.Scope.Packages, p.in.Scope.Dependents)
}

func (p *plan) coversAll() bool { return p.in.Scope.All || p.in.Scope.Widened != "" }

func (p *plan) readGoEnv(ctx context.Context, pkg verifier.Package) error {
	out, err := p.ask(ctx, pkg,
		"go env -json GOFLAGS GOVERSION GOEXPERIMENT GOROOT GOTOOLDIR GOOS GOARCH GOHOSTOS GOHOSTARCH CGO_ENABLED")
	if err != nil {
		return err
	}
	return json.Unmarshal(out, &p.goEnv)
}

// ask runs a go command, which may be in a container, in a package's module. The
// answer is for us rather than for the report, and is kept while the tools stay the same.
func (p *plan) ask(ctx context.Context, pkg verifier.Package, question string) (answer []byte, err error) {
	command := verifier.Command{Run: question, Dir: pkg.Root, Env: slices.Concat(pkg.Env, p.env), Runner: p.runner}
	command.Parser = verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		answer = bytes.Clone(out.Stdout)
		return verifier.Result{}, nil
	})
	in := verifier.Input{Dir: p.in.Dir, CacheDir: p.in.CacheDir, Tools: p.in.Tools}
	identity := command.Key(in)
	if known, ok := p.answers.Load(identity); ok {
		return known.([]byte), nil
	}
	if _, err = command.Verify(ctx, in); err == nil && identity != "" {
		p.answers.Store(identity, answer)
	}
	return answer, err
}

// flagSet reports whether GOFLAGS sets a flag, which one of ours would override.
func (p *plan) flagSet(name string) bool { return strings.Contains(p.goEnv.GOFLAGS, "-"+name) }

// getenv returns a variable of the check's, or else of this process's.
func (p *plan) getenv(name string) string {
	for _, entry := range slices.Backward(p.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// A step is a go command and the packages to give it.
type step struct {
	args     []string // quoted for the shell
	parser   verifier.Parser
	packages []verifier.Package
	env      []string
}

func (p *plan) command(s step) (verifier.Command, verifier.Input) {
	args := slices.Clone(s.args)
	// Tests are linked without debugging information, so compiling it is waste.
	// Libraries keep theirs, and with it the user's entries in the build cache.
	if knowsFlags := p.in.Dir != ""; knowsFlags && !p.flagSet("gcflags") {
		args = slices.Insert(args, min(1, len(args)), "-gcflags=./...=-dwarf=false")
	}
	in := p.in
	in.Scope = verifier.Scope{Packages: s.packages}
	return verifier.Command{
		Run: "go " + strings.Join(args, " ") + " {changed_packages}", Parser: s.parser, Env: slices.Concat(p.env, s.env),
		Runner: p.runner, Version: fmt.Sprint(p.goEnv),
	}, in
}

// gcTuning returns the variable that makes the go command and its tools
// quicker, unless the user has chosen how they spend memory. No test may see it.
func (p *plan) gcTuning() []string {
	if p.getenv("GOGC")+p.getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return []string{"GOGC=400"}
}

func (p *plan) run(ctx context.Context, s step) (verifier.Result, error) {
	command, in := p.command(s)
	return command.Verify(ctx, in)
}

func (p *plan) explain(s step) []string {
	command, in := p.command(s)
	return command.Explain(in)
}

// key identifies a run by its toolchain and its packages.
func (p *plan) key(name string, packages []verifier.Package) string {
	command, in := p.command(step{parser: quietParser{}}) // a command with no parser has no key
	tools := command.Key(in)
	if tools == "" {
		return ""
	}
	return state.Key(name, tools, fmt.Sprint(packages))
}

// quietParser finds nothing, so that a failing exit is an error.
type quietParser struct{}

func (quietParser) Parse(verifier.Output) (verifier.Result, error) { return verifier.Result{}, nil }

func onlyGo(packages []verifier.Package) []verifier.Package {
	isForeign := func(p verifier.Package) bool { return p.Graph != "" && p.Graph != graph.Name }
	return slices.DeleteFunc(slices.Clone(packages), isForeign)
}

// distinct joins lists of packages, in the order of their directories.
func distinct(lists ...[]verifier.Package) []verifier.Package {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b verifier.Package) int { return strings.Compare(a.Dir, b.Dir) })
	return slices.CompactFunc(all, func(a, b verifier.Package) bool { return a.Dir == b.Dir })
}

func dirSet(packages []verifier.Package) map[string]bool {
	set := map[string]bool{}
	for _, p := range packages {
		set[p.Dir] = true
	}
	return set
}

// byModule divides packages among the directories in which the go command sees them.
func byModule(packages []verifier.Package) [][]verifier.Package {
	var modules [][]verifier.Package
	for _, p := range packages {
		i := slices.IndexFunc(modules, func(m []verifier.Package) bool { return m[0].Root == p.Root })
		if i < 0 {
			i, modules = len(modules), append(modules, nil)
		}
		modules[i] = append(modules[i], p)
	}
	return modules
}

// stopped returns what was found before a run ended early.
func stopped(results []verifier.Result) verifier.Result {
	return verifier.Merge(append(results, verifier.Result{Incomplete: true})...)
}
