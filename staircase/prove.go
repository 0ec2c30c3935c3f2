package staircase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/staircase/internal/mutate"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language"
)

const (
	// RuleUntested marks a changed line that can be broken with no test noticing.
	RuleUntested = "untested"

	proveCheck         = "prove" // its name in progress events
	defaultProveBudget = 2 * time.Minute
	untestedInFunction = 3 // the most findings in one function
)

// A Proof says how well the tests hold a change. See [Options].Prove.
type Proof struct {
	Caught   int `json:"caught"`    // mutants that a test noticed, or that hung
	Survived int `json:"survived"`  // each is a finding
	Invalid  int `json:"invalid"`   // they did not compile
	NotTried int `json:"not_tried"` // there was no time, or no test that passes in a second checkout

	// FailOnOldCode lists the tests that pass now, and fail with the product's
	// code as it was. NeedNewCode lists new ones that cannot even run there.
	FailOnOldCode []string `json:"fail_on_old_code"`
	NeedNewCode   []string `json:"need_new_code,omitempty"`
}

// A fate is what became of a mutant.
type fate string

const (
	untried      fate = ""
	caught       fate = "caught"
	survived     fate = "survived"
	uncompilable fate = "invalid"
)

// A mutant is one break of one changed file.
type mutant struct {
	mutate.Mutant
	path, source string

	inStatement, inFunction int // its place among the mutants of its statement, and of its function
}

// A proofRecord is what is kept while the code and its tests are unchanged.
type proofRecord struct {
	Fates                      map[string]fate
	OldCodeTried               bool
	Idle                       []string // new tests, if every test passes on the old code
	FailOnOldCode, NeedNewCode []string

	// Missed counts, for each test, the caught mutants on which it passed. Noticing
	// holds the tests that failed on one.
	Missed   map[string]int
	Noticing map[string]bool
}

// observe notes what each test made of a mutant that was caught.
func (r *proofRecord) observe(tests []verifier.TestRun) {
	for _, t := range tests {
		switch t.Status {
		case verifier.TestPassed:
			r.Missed[t.Name]++
		case verifier.TestFailed:
			r.Noticing[t.Name] = true
		}
	}
}

// idleTests says how the change's new tests are known to hold none of it, or is "".
func (r *proofRecord) idleTests() string {
	const enough = 2 // one break may simply lie off their path
	noticed := slices.ContainsFunc(r.NeedNewCode, func(test string) bool { return r.Noticing[test] })
	missed := slices.ContainsFunc(r.NeedNewCode, func(test string) bool { return r.Missed[test] >= enough })
	switch {
	case len(r.Idle) > 0:
		return "no test fails when the whole change to the code is undone, not even the new " +
			text.List(r.Idle, 3) + ". Add a test that passes now, and would fail on the old code."
	case missed && !noticed && len(r.FailOnOldCode) == 0:
		return "only older tests fail when the changed lines are broken, and never the new " +
			text.List(r.NeedNewCode, 3) + ". Make the new tests assert what the change does."
	}
	return ""
}

// A prover breaks the changed lines one at a time, and sees whether a test notices.
type prover struct {
	climb  *climb
	bench  *mutantBench
	record proofRecord
}

// prove runs once the rungs have passed.
func (p *prover) prove(ctx context.Context) error {
	c := p.climb
	mutants, first, err := p.mutants()
	if err != nil {
		return err
	}
	proof := &Proof{FailOnOldCode: []string{}}
	c.report.Proof = proof
	switch {
	case len(mutants) == 0 && len(p.bench.tests) == 0:
		return nil
	case len(p.bench.tests) == 0:
		proof.NotTried = len(mutants)
		c.report.Error = "nothing can be proved, since no check ran tests on this change"
		return nil
	}
	started := time.Now()
	c.emit(Event{Kind: CheckStarted, Check: proveCheck, Detail: text.Count(len(mutants), "mutant")})
	defer p.bench.release()
	file := p.recordFile()
	if file == "" || !load(file, &p.record) || p.record.Missed == nil {
		p.record = proofRecord{Fates: map[string]fate{}, Missed: map[string]int{}, Noticing: map[string]bool{}}
	}

	findings, err := p.tryAll(ctx, mutants, proof)
	if err == nil && !p.record.OldCodeTried {
		err = p.tryOldCode(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if file != "" && !c.masker.Shows(fmt.Sprint(p.record)) {
		save(file, p.record, 32)
	}
	proof.FailOnOldCode = append(proof.FailOnOldCode, p.record.FailOnOldCode...)
	proof.NeedNewCode = p.record.NeedNewCode
	if first.Message = p.record.idleTests(); len(findings) == 0 && first.Message != "" && first.Line > 0 {
		first.Rule, first.Severity = RuleUntested, diag.Warning
		findings = append(findings, first)
	}
	c.guards.raise(ctx, findings)
	if !c.options.Guard { // a new test that asserts nothing may still notice breaks, by crashing
		found, err := c.guards.inspect(ctx, verifier.Evidence{Change: c.change})
		found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Rule != guardrule.Vacuous })
		c.guards.report(found, nil, err)
	}

	status := StatusPassed
	if err = cmp.Or(err, p.bench.trouble); proof.NotTried > 0 && proof.Caught+proof.Survived == 0 {
		status, c.report.Error = StatusUnverified, "nothing was proved: "+cmp.Or(err, errOutOfTime).Error()
	} else if err != nil && !errors.Is(err, errOutOfTime) {
		c.note("the proof is incomplete: " + err.Error())
	}
	c.emit(Event{Kind: CheckEnded, Check: proveCheck, Status: status, Elapsed: time.Since(started), Detail: proof.String()})
	return nil
}

// String gives the counts in a few words.
func (p *Proof) String() string {
	s := fmt.Sprintf("%d of %s caught", p.Caught, text.Count(p.Caught+p.Survived, "break"))
	if p.NotTried > 0 {
		s += fmt.Sprintf(", %d not tried", p.NotTried)
	}
	return s
}

// mutants returns the breaks of the changed product code, the most telling first:
// one in each function, then one in each statement, and then the rest.
// First is the first line of that code.
func (p *prover) mutants() (mutants []mutant, first diag.Diagnostic, err error) {
	c := p.climb
	for _, f := range c.planner.change.Files {
		mutator, err := c.stairs.mutatorOf(f.Path)
		if err != nil {
			return nil, first, err
		} else if mutator == nil || f.Status == diff.Deleted || f.Kind != diff.Regular {
			continue
		}
		source, err := trees.ReadParsed(c.change.After, f.Path)
		if err != nil {
			c.note(f.Path + " was not proved: " + err.Error())
			continue
		}
		before, _, err := c.change.Contents(f)
		if err != nil {
			return nil, first, err
		}
		whole := string(source)
		if mutate.SaysGenerated(whole) || mutator.Support != "" && strings.Contains(whole, mutator.Support) {
			continue
		} else if first.Line == 0 {
			first = diag.Diagnostic{File: f.Path, Line: mutator.FirstEdit(string(before), whole)}
		}
		inStatement, inFunction := map[int]int{}, map[string]int{}
		found := mutator.Telling(string(before), whole)
		slices.SortStableFunc(found, func(a, b mutate.Mutant) int { return a.Rank - b.Rank })
		for _, m := range found {
			mutants = append(mutants, mutant{m, f.Path, whole, inStatement[m.Statement], inFunction[m.Function]})
			inStatement[m.Statement]++
			inFunction[m.Function]++
		}
	}
	slices.SortStableFunc(mutants, func(a, b mutant) int {
		return cmp.Or(a.inStatement-b.inStatement, a.inFunction-b.inFunction, a.Rank-b.Rank)
	})
	return mutants, first, nil
}

// mutatorOf returns nil for a file that is not the product's own, written code.
func (s *Staircase) mutatorOf(file string) (*mutate.Mutator, error) {
	languages := s.languages()
	if languages.IsTest(file) || languages.IsForeign(file) || s.GeneratedBy(file) != nil {
		return nil, nil
	}
	mutator, err := mutate.New(languages, file)
	if mutator == nil || mutator.Skip.Match(file) {
		return nil, err
	}
	return mutator, nil
}

// recordFile names the record by all that can decide a mutant's fate, or is "".
func (p *prover) recordFile() string {
	c := p.climb
	parts := []string{string(c.base)}
	for _, o := range p.bench.tests {
		key := c.cache.key(o.check, c.input(o))
		if key == "" {
			return ""
		}
		parts = append(parts, key)
	}
	for _, f := range c.planner.change.Files {
		contents, _ := c.change.After.ReadFile(f.Path) // a deleted file has none
		parts = append(parts, f.Path, f.OldPath, state.Key(string(contents)))
	}
	return filepath.Join(c.cache.dir, "proofs", state.Key(parts...))
}

// tryAll returns a finding for each statement with a survivor, up to a few in a
// function. The error says why some mutants were not tried.
func (p *prover) tryAll(ctx context.Context, mutants []mutant, proof *Proof) (findings []diag.Diagnostic, err error) {
	fateOf := func(i int) fate {
		id := fmt.Sprint(mutants[i].path, mutants[i].Mutation)
		if p.record.Fates[id] == untried && err == nil {
			p.climb.emit(Event{Kind: Proving, Check: proveCheck, Detail: fmt.Sprintf("%d of %d", i+1, len(mutants))})
			if p.record.Fates[id], err = p.bench.try(ctx, mutants[i]); p.record.Fates[id] == caught {
				p.record.observe(p.bench.latest)
			}
		}
		return p.record.Fates[id]
	}
	// If the tests check what a branch returns, and get the same without it, it only saves time.
	isShortcut := func(m mutant) bool {
		exit := slices.IndexFunc(mutants, func(next mutant) bool {
			return next.path == m.path && next.Line == m.Line+1 && next.Kind == language.ChangedReturn
		})
		return m.Kind == language.SkippedBranch && exit >= 0 && fateOf(exit) == caught
	}
	reported := map[string]int{}
	for i, m := range mutants {
		statement, function := fmt.Sprint(m.path, ":", m.Statement), m.path+"\x00"+m.Function
		if reported[statement] > 0 || reported[function] >= untestedInFunction {
			continue
		}
		switch fateOf(i) {
		case caught:
			proof.Caught++
		case uncompilable:
			proof.Invalid++
		case survived:
			reported[statement]++
			if !isShortcut(m) {
				proof.Survived++
				reported[function]++
				findings = append(findings, m.finding())
			}
		default:
			proof.NotTried++
		}
	}
	return findings, err
}

func (m mutant) finding() diag.Diagnostic {
	start := strings.LastIndexByte(m.source[:m.Start], '\n') + 1
	quoted := func(source string) string {
		line, _, _ := strings.Cut(source[start:], "\n")
		return "`" + text.Line(strings.TrimSpace(line)) + "`"
	}
	edit := quoted(m.source) + " becomes " + quoted(m.Apply(m.source))
	if m.Kind == mutate.DroppedCall {
		edit = "the call " + quoted(m.source) + " is removed"
	}
	return diag.Diagnostic{
		File: m.path, Line: m.Line, Rule: RuleUntested, Severity: diag.Warning,
		Message: "no test fails when " + edit + ". Add a test that passes now, and would fail after that edit.",
	}
}
