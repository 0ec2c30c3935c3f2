package golang

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang/internal/record"
)

// An attempt is one run of one package's tests.
type attempt struct {
	result verifier.Result
	err    error
	record *record.Record // nil unless all that the tests read is known
	log    []byte
}

func (a *attempt) passed() bool {
	return a.err == nil && len(a.result.Diagnostics) == 0 && a.result.Tests != nil
}

// endsLike reports whether the same tests ran, and ended alike.
func (a *attempt) endsLike(other *attempt) bool {
	endings := func(a *attempt) (all []string) {
		for _, test := range a.result.Tests {
			all = append(all, fmt.Sprint(test))
		}
		return slices.Sorted(slices.Values(all))
	}
	return a.err == nil && other.err == nil && slices.Equal(endings(a), endings(other))
}

// settle runs a suite in our binary, and returns the attempt that counts. A failure there
// is put down to the binary only if it comes and goes with it, twice. One that goes by
// itself is chance, or state that the first run left, and "go test" would have reported it.
func (s *session) settle(ctx context.Context, t *suite, shared bool, ours func() *attempt) *attempt {
	first := ours()
	if first.passed() || !shared && first.result.Failed && !first.result.Incomplete {
		return first
	}
	alone := s.runAlone(ctx, t)
	if !alone.passed() {
		if alone.endsLike(first) { // otherwise it may have read more
			alone.record = first.record
		}
		return alone
	}
	again := ours()
	if again.passed() && s.isUnaffected(t, first.record) {
		return again // the failure had not looked at the change
	}
	if again.passed() {
		first.record = nil
		return first
	}
	if alone = s.runAlone(ctx, t); alone.passed() {
		alone.result.Diagnostics = []diag.Diagnostic{{
			Severity: diag.Info, Rule: "own-binary",
			Message: "the tests of " + t.Name + " failed twice in a shared binary, and passed twice under go test; " +
				"they are flaky, or look at their own program",
		}}
		alone.log = slices.Concat(first.log, alone.log)
		if file := s.recordFile(t); file != "" {
			state.WriteCache(file+ownBinarySuffix, nil)
		}
	}
	return alone
}

const ownBinarySuffix = "-alone"

// needsOwnBinary reports a suite whose failure has been put down to our binary.
// From then on it runs once, the ordinary way, so that a flaky one has no second chance.
func (s *session) needsOwnBinary(t *suite) bool {
	file := s.recordFile(t)
	_, marked := state.ReadCache(file + ownBinarySuffix)
	return file != "" && marked
}

func (s *session) runAlone(ctx context.Context, t *suite) *attempt {
	var log bytes.Buffer
	command, in := s.command(s.testStep([]verifier.Package{t.Package}))
	in.Log = &log
	result, err := command.Verify(ctx, in)
	return &attempt{result: result, err: err, log: log.Bytes()}
}
