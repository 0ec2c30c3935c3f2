package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/versioned"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
	"github.com/stairwell/stairwell/verifier/scope"
)

// config reads the top level of the file.
func (r *reader) config(root *node) *Config {
	top := r.object(root, "the file", "version", "image", "base", "preexisting", "setup", "copy", "ignore", "flaky",
		"rungs", "triggers", "packages", "generated", "guard", "stop", "payload", "ladder", "prove", "uncovered")
	if err := versioned.Check("file", top.count("version", 1, newestVersion), newestVersion); err != nil {
		// Its other keys mean nothing to this release.
		r.problems = []Problem{{Line: top.at("version"), Message: err.Error()}}
		return nil
	}
	top.require("the file", "version", "rungs")
	s := &staircase.Staircase{
		Project: r.options.project(), Image: top.text("image"), Base: top.text("base"),
		Tolerate: top.choice("preexisting", "fail", "tolerate") == "tolerate",
		Copy:     top.globs("copy"), Ignore: top.globs("ignore"), Flaky: top.texts("flaky", nil),
		Languages: r.options.Languages, Uncovered: top.globs("uncovered"),
		Packages: r.packages(top), Generated: r.generated(top),
	}
	checks := newCheckReader(r, s)
	checks.rungs(top)
	checks.setup(top)
	s.Triggers = r.triggers(top, s.RungIDs())
	r.guards(top, s, checks.guard)

	if n := top.values["prove"]; n != nil && n.kind == mapping {
		s.Prove, s.ProveBudget = true, r.object(n, "prove", "budget_s").seconds("budget_s")
	} else {
		s.Prove = top.flag("prove")
	}
	payload := r.object(top.values["payload"], "payload", "max_diagnostics", "max_bytes")
	s.Payload = diag.Limits{MaxDiagnostics: payload.count("max_diagnostics", 1, 0), MaxBytes: payload.count("max_bytes", 200, 0)}
	return &Config{Staircase: s, Stop: r.stop(top), Ladder: r.ladder(top), file: r.options.file()}
}

func (r *reader) triggers(top object, rungs []int) []staircase.Trigger {
	var triggers []staircase.Trigger
	for _, item := range top.items("triggers") {
		o := r.object(item, "a trigger", "when_paths", "require_rung")
		o.require("a trigger", "when_paths", "require_rung")
		t := staircase.Trigger{Paths: o.globs("when_paths"), Rung: o.count("require_rung", 1, 0)}
		if t.Rung != 0 && !slices.Contains(rungs, t.Rung) {
			r.problem(o.at("require_rung"), "rung %d is not defined; the rungs are %v", t.Rung, rungs)
		}
		triggers = append(triggers, t)
	}
	return triggers
}

func (r *reader) packages(top object) []scope.Declared {
	var packages []scope.Declared
	for _, item := range top.items("packages") {
		o := r.object(item, "a package", "dir", "depends_on")
		o.require("a package", "dir")
		p := scope.Declared{Dir: o.dir("dir")}
		for _, dir := range o.texts("depends_on", r.insideRepository) {
			p.DependsOn = append(p.DependsOn, r.path(dir))
		}
		packages = append(packages, p)
	}
	return packages
}

func (r *reader) generated(top object) []verifier.Generated {
	var generated []verifier.Generated
	for _, item := range top.items("generated") {
		o := r.object(item, "an entry of generated", "paths", "from", "upstream")
		o.require("an entry of generated", "paths")
		generated = append(generated, verifier.Generated{
			Paths: o.globs("paths"), From: o.globs("from"), Upstream: o.text("upstream"),
		})
	}
	return generated
}

// guards builds the built-in guard from what the checks have told it so far.
func (r *reader) guards(top object, s *staircase.Staircase, options guard.Options) {
	o := r.object(top.values["guard"], "guard", "protect", "allow", "reviewer")
	s.Reviewer = o.text("reviewer")
	for _, item := range o.items("allow") {
		allow := r.object(item, "an entry of guard.allow", "rule", "paths")
		rule := allow.text("rule")
		if rule == "" && !allow.has("paths") {
			r.problem(item.line, "an entry of guard.allow needs a rule or paths")
		}
		own := []string{staircase.RuleUntested, staircase.RuleTestBent, staircase.RuleBehaviourChanged}
		known := slices.Concat(guard.Rules(r.options.Languages...), own, r.options.GuardRules)
		if rule != "" && !slices.Contains(known, rule) {
			r.unknown(allow.at("rule"), "guard rule", rule, known)
		}
		where := allow.globs("paths")
		if where == nil && s.Project != "" {
			where = []string{r.pattern("**")}
		}
		s.Allow = append(s.Allow, staircase.Allowance{Rule: rule, Paths: where})
	}
	options.ConfigFile, options.Protect = r.options.file(), append(o.globs("protect"), r.options.links...)
	options.Languages = r.options.Languages
	options.Generated = s.Generated
	builtin, err := guard.New(options)
	if err != nil && len(r.problems) == 0 {
		r.problem(o.line, "%v", err)
	}
	if whole, ok := builtin.(builtinGuard); ok && s.Project != "" {
		builtin = projectGuard{whole, s.Project}
	}
	s.Guards = append([]verifier.Guard{builtin}, r.options.Guards...)
}

// stop reads the stop rules. In the file, 0 turns a limit off.
func (r *reader) stop(top object) stop.Policy {
	o := r.object(top.values["stop"], "stop", "attempts", "budget_s", "cost_usd", "repeats", "rises", "suppressions")
	p := stop.Policy{Attempts: o.count("attempts", 1, 0), Repeats: o.count("repeats", 0, 0), Suppressions: o.count("suppressions", 0, 0)}
	if o.has("budget_s") {
		p.Budget = cmp.Or(o.seconds("budget_s"), stop.Unlimited)
	}
	if o.has("cost_usd") {
		p.CostUSD = cmp.Or(o.number("cost_usd", 0, 0), stop.Unlimited)
	}
	if o.has("rises") {
		p.Rises = cmp.Or(o.count("rises", 0, 0), stop.Unlimited)
	}
	return p
}

func (r *reader) ladder(top object) ladder.Ladder {
	o := r.object(top.values["ladder"], "ladder", "retries", "rebases", "steers", "redispatches", "deadlines_s",
		"cost_usd", "fleet_cost_usd", "patience_s")
	b := ladder.DefaultBudgets()
	b.Retries, b.Rebases = o.count("retries", 0, b.Retries), o.count("rebases", 0, b.Rebases)
	b.Steers, b.Redispatches = o.count("steers", 0, b.Steers), o.count("redispatches", 0, b.Redispatches)
	var states []string
	for _, state := range ladder.TimedStates() {
		states = append(states, string(state))
	}
	deadlines := r.object(o.values["deadlines_s"], "deadlines_s", states...)
	b.Deadlines = map[ladder.State]time.Duration{}
	for _, state := range states {
		if deadlines.has(state) {
			b.Deadlines[ladder.State(state)] = deadlines.seconds(state)
		}
	}
	l, err := ladder.New(b)
	if err != nil {
		r.problem(o.line, "%v", err)
	}
	l.Limits.CostUSD, l.Limits.FleetCostUSD = o.number("cost_usd", 0, 0), o.number("fleet_cost_usd", 0, 0)
	if o.has("patience_s") {
		l.Limits.Patience = cmp.Or(o.seconds("patience_s"), -1)
	}
	return l
}
