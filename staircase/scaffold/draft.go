package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/automation"
	"github.com/stairwell/stairwell/verifier/language"
)

// ErrNothingFound means that a repository has no stack, tool, make target or CI command
// that a check could be written for.
var ErrNothingFound = errors.New("found no tools of a known language, " +
	"no command in CI, and no make target named lint, build, test or check; write checks.yaml by hand")

// lastRung is the one that only CI waits for.
const lastRung = 4

// A Draft is a staircase that has been proposed for a repository.
type Draft struct {
	// Notes are things that the repository's owner should know.
	Notes []string

	checks         []check
	ids            map[string]bool // those that are taken
	setup          []string
	steps, ciSetup []language.Step
	copy, ignore   []string
	uncovered      []string
	schemas        []string
	generated      []string

	personal []string // names of files that people keep out of git
	caches   caches
	ciSteps  []automation.Entry // what the repository's CI runs
	habits   habits
}

type check struct {
	language.Check
	site *site

	// repeats is set if it runs on dependents what another runs on the changed packages.
	repeats bool

	// job is what the check shares with those that run the same tool on other
	// parts of its site: "test" for test, test-dependents and test-all.
	job string

	tolerate      bool
	knownFailures []string
	withheld      string // why it is written as a comment
}

// The jobs that a trial treats in ways of their own.
const (
	jobTest     = "test"
	jobGenerate = "generated"
	jobCI       = "from CI" // no id starts so
)

// Detect proposes checks for the repository in dir, whose files tree gives. It
// runs none of them and writes nothing, so a generator is left commented out.
// The languages are the caller's own, besides the built-in ones.
func Detect(ctx context.Context, dir string, tree diff.Tree, languages ...language.Language) (*Draft, error) {
	return detect(ctx, dir, tree, ".", languages)
}

// detect is [Detect] for one folder. The draft's paths start there.
func detect(ctx context.Context, root string, tree diff.Tree, project string, own []language.Language) (*Draft, error) {
	r, err := newRepo(ctx, root, tree, project, own)
	if err != nil {
		return nil, err
	}
	d := &Draft{ids: map[string]bool{}}
	for _, l := range r.languages {
		d.personal, d.caches = append(d.personal, l.Init.Personal...), append(d.caches, l.Init.Caches...)
		if l.Init.Propose != nil {
			d.take(r.ask(l, l.Init.Propose))
		}
	}
	if !slices.ContainsFunc(d.checks, func(c check) bool { return c.Rung <= 2 }) {
		d.take(r.ownSite(r.makeChecks()...))
	}
	understood := len(d.checks) > 0
	found := r.survey()
	if d.addGenerators(r); d.has(jobGenerate) {
		d.schemas, d.generated = r.schemas(), r.generatedPaths(found.generated)
	}
	d.ignore, d.uncovered = r.unreadProse(found), r.uncovered(d.checks)
	for _, name := range append([]string{".env", ".env.local", ".env.test"}, d.personal...) {
		if r.OnDisk(name) && r.Ignored(name) && !r.OnDisk(name, "bin") {
			d.copy = append(d.copy, name)
		}
	}
	for _, c := range d.checks {
		if c.Rung < 1 || c.Rung > lastRung {
			return nil, fmt.Errorf("the check %q is proposed for rung %d; the rungs are 1 to 4", c.ID, c.Rung)
		}
	}
	slices.SortStableFunc(d.checks, func(a, b check) int { return cmp.Compare(a.Rung, b.Rung) })
	d.nameChecks()
	if d.adoptCI(r); !understood && !d.has(jobCI) {
		return nil, ErrNothingFound
	}
	return d, ctx.Err()
}

func (d *Draft) take(sites []*site) {
	for _, s := range sites {
		d.Notes = append(d.Notes, s.Notes...)
		if len(s.Checks) == 0 {
			continue
		}
		for _, proposed := range s.Checks {
			c := check{Check: proposed, site: s, repeats: strings.HasSuffix(proposed.ID, "-dependents")}
			if c.job, _, _ = strings.Cut(c.ID, "-"); c.job == jobGenerate {
				c.withheld = "it was not tried, and may overwrite files that git cannot bring back"
			}
			d.checks = append(d.checks, c)
		}
		d.copy, d.steps = append(d.copy, s.Copy...), append(d.steps, s.Steps...)
		if s.Setup != "" {
			d.setup = append(d.setup, s.FromRoot(s.Setup))
		}
		if command := cmp.Or(s.CISetup, s.Setup); command != "" {
			d.ciSetup = append(d.ciSetup, language.Step{Run: s.FromRoot(command)})
		}
	}
}

func (d *Draft) has(job string) bool {
	return slices.ContainsFunc(d.checks, func(c check) bool { return c.job == job })
}

// nameChecks tells apart the checks of different stacks and directories.
func (d *Draft) nameChecks() {
	prefixes, dirs := map[string]bool{}, map[[2]string]bool{}
	for _, c := range d.checks {
		if s := c.site; s.prefix != "" {
			prefixes[s.prefix], dirs[[2]string{s.prefix, s.Dir}] = true, true
		}
	}
	for i := range d.checks {
		c := &d.checks[i]
		switch {
		case len(dirs) > 1 && c.site.Dir != ".":
			c.ID = slug(path.Base(c.site.Dir)) + "-" + c.ID
		case len(prefixes) > 1 && c.site.prefix != "":
			c.ID = c.site.prefix + "-" + c.ID
		}
		c.ID = d.claimID(c.ID)
	}
}

// claimID returns the name, with a number after it if another check has it.
func (d *Draft) claimID(name string) string {
	id := name
	for n := 2; d.ids[id]; n++ {
		id = name + "-" + strconv.Itoa(n)
	}
	d.ids[id] = true
	return id
}

func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return cmp.Or(strings.Join(words, "-"), "dir")
}
