package staircase

import (
	"context"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/verifier"
)

// A Plan is what a climb would run if every rung passed, and why.
type Plan struct {
	Version int        `json:"version"`
	Base    Snapshot   `json:"base,omitempty"`
	Changed []string   `json:"changed"` // the touched paths that are not ignored
	Rungs   []RungPlan `json:"rungs"`   // in running order
	Notes   []string   `json:"notes,omitempty"`
}

// A RungPlan is one rung of a [Plan].
type RungPlan struct {
	ID          int         `json:"id"`
	BudgetS     float64     `json:"budget_s"`               // 0 means no deadline
	TriggeredBy string      `json:"triggered_by,omitempty"` // the path that required it
	Checks      []CheckPlan `json:"checks"`
}

// A CheckPlan is one check of a [Plan].
type CheckPlan struct {
	ID       string   `json:"id"`
	Runs     bool     `json:"runs"`
	Why      string   `json:"why"` // why it runs, or why not
	Commands []string `json:"commands,omitempty"`

	Scope verifier.Scope `json:"-"`
}

// Order returns the ids of the rungs on which something runs, in running order.
func (p Plan) Order() []int {
	var ids []int
	for _, rung := range p.Rungs {
		if slices.ContainsFunc(rung.Checks, func(c CheckPlan) bool { return c.Runs }) {
			ids = append(ids, rung.ID)
		}
	}
	return ids
}

// Check returns the plan of the check with the given id. That of a check on no
// selected rung is the zero value, which does not run.
func (p Plan) Check(id string) CheckPlan {
	for _, rung := range p.Rungs {
		if i := slices.IndexFunc(rung.Checks, func(c CheckPlan) bool { return c.ID == id }); i >= 0 {
			return rung.Checks[i]
		}
	}
	return CheckPlan{}
}

// Plan says what a climb would run for a change. It runs nothing, and reads
// only the change's own trees.
func (s *Staircase) Plan(c diff.Change, o Options) (Plan, error) {
	if err := s.Validate(o); err != nil {
		return Plan{}, err
	}
	p := s.newPlanner(c, o)
	plan := Plan{Version: reportVersion, Base: o.Since, Changed: p.touched}
	if absent := absentPaths(p.change); absent != nil {
		plan.Notes = append(plan.Notes, absentNote(absent))
	}
	ids, triggeredBy := s.order(p)
	masker := secret.New(secret.Sources{Env: s.variables(), Base: func() diff.Tree { return c.Before }})
	for _, id := range ids {
		selections := p.rung(s.rung(id))
		rung := RungPlan{ID: id, BudgetS: budget(s.rung(id), selections).Seconds(), TriggeredBy: triggeredBy[id], Checks: []CheckPlan{}}
		for _, sel := range selections {
			if sel.err != nil {
				return Plan{}, sel.err
			}
			check := CheckPlan{ID: sel.check.ID, Runs: sel.runs, Why: sel.why, Scope: sel.scope}
			if e, ok := sel.check.Verifier.(verifier.Explainer); ok && sel.runs {
				in := verifier.Input{Scope: sel.scope, Change: c, Base: string(o.Since), Tools: p.tools}
				for _, command := range e.Explain(in) {
					check.Commands = append(check.Commands, masker.Mask(command))
				}
			}
			rung.Checks = append(rung.Checks, check)
		}
		plan.Rungs = append(plan.Rungs, rung)
	}
	return plan, nil
}

// Preview is [Staircase.Plan] for the change that [Staircase.Climb] would find
// in a workspace.
func (s *Staircase) Preview(ctx context.Context, ws Workspace, o Options) (Plan, error) {
	ctx, o.task = task.Take(ctx)
	sub, err := s.findChange(ctx, ws, o)
	if err != nil {
		return Plan{}, err
	}
	o.Since, o.All = sub.base, o.All || sub.noBase != nil
	plan, err := s.Plan(sub.change, o)
	if sub.noBase != nil {
		plan.Notes = append(plan.Notes, sub.noBaseNote())
	}
	return plan, err
}
