package staircase

import (
	"context"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// tryOldCode runs the tests as they now are on the product's code as it was.
func (p *prover) tryOldCode(ctx context.Context) error {
	c := p.climb
	old, testsChanged, err := p.oldProduct()
	if err != nil || !testsChanged || len(old) == 0 {
		return err
	}
	onOld := map[*outcome]verifier.Result{}
	passing := map[*outcome]map[verifier.TestRun]bool{}
	for _, o := range p.bench.tests {
		if o.result.Tests == nil {
			continue
		}
		result, control, err := p.bench.onOldCode(ctx, o, old)
		if err != nil {
			return err
		}
		onOld[o], passing[o] = result, control.passed
		for _, t := range result.Tests {
			if control.regressed(t) {
				p.record.FailOnOldCode = append(p.record.FailOnOldCode, t.Name)
			}
		}
	}
	p.bench.release()
	allPass := p.record.FailOnOldCode == nil && len(onOld) == len(p.bench.tests)
	for o, result := range onOld {
		if !result.Incomplete && !allPass && len(result.Tests) >= len(passing[o]) {
			continue // it does not matter which tests are new
		}
		before, err := c.baseline.result(ctx, o)
		if err != nil {
			return err
		}
		was, ran := map[string]bool{}, map[verifier.TestRun]bool{}
		for _, t := range result.Tests {
			ran[withStatus(t, verifier.TestPassed)] = true // as the control lists it
		}
		for _, t := range before.Tests {
			was[t.Name] = true // whatever its suite, since a test that has moved is not new
		}
		for test := range passing[o] {
			switch {
			case was[test.Name]:
			case ran[test]:
				p.record.Idle = append(p.record.Idle, test.Name)
			default:
				p.record.NeedNewCode = append(p.record.NeedNewCode, test.Name)
			}
		}
	}
	if !allPass || p.record.NeedNewCode != nil {
		p.record.Idle = nil
	}
	for _, names := range []*[]string{&p.record.FailOnOldCode, &p.record.NeedNewCode, &p.record.Idle} {
		slices.Sort(*names)
		all := slices.Compact(*names)
		*names = slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			parent, _, isSubtest := strings.Cut(name, "/")
			return isSubtest && slices.Contains(all, parent)
		})
	}
	p.record.OldCodeTried = true
	return nil
}

// oldProduct returns the edits that undo the change in all but its tests.
func (p *prover) oldProduct() (edits overlay, testsChanged bool, err error) {
	c, languages := p.climb, p.climb.stairs.languages()
	edits = overlay{}
	for _, f := range c.planner.change.WithoutRenames().Files {
		if languages.IsTest(f.Path) || languages.IsFixture(f.Path) || languages.IsSnapshot(f.Path) {
			testsChanged = true
			continue
		} else if f.Kind != diff.Regular || languages.ConfiguresTools(f.Path) {
			continue // the tests may need what the change installs
		}
		before, after, err := sides(c.change, f)
		if err != nil {
			return nil, false, err
		}
		if mutator, _ := c.stairs.mutatorOf(f.Path); mutator != nil && mutator.StopAt != "" && before != nil {
			product, oldTests, _ := strings.Cut(string(before), mutator.StopAt)
			if _, tests, found := strings.Cut(string(after), mutator.StopAt); found {
				before, testsChanged = []byte(product+mutator.StopAt+tests), testsChanged || tests != oldTests
			}
		}
		edits[f.Path] = before
	}
	return edits, testsChanged, nil
}
