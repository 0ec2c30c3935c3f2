package stop_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/staircase/stop"
)

// story reads attempts such as "ab cd ab", in which each letter is a finding.
// A prefix marks one as opaque (*), incomplete (?) or on rung 2 (^).
func story(text string) []stop.Attempt {
	var attempts []stop.Attempt
	for word := range strings.FieldsSeq(text) {
		a := stop.Attempt{Rung: 1, Opaque: word[0] == '*', Incomplete: word[0] == '?'}
		if word[0] == '^' {
			a.Rung = 2
		}
		a.Fingerprints = strings.Split(strings.TrimLeft(word, "*?^-"), "")
		attempts = append(attempts, a)
	}
	return attempts
}

func TestStories(t *testing.T) {
	roomy := stop.Policy{Attempts: 20}
	for _, c := range []struct {
		policy stop.Policy
		story  string
		want   string
	}{
		{roomy, "a", "continue"},
		{roomy, "ab ba", "repeat"},
		{roomy, "aa a", "continue"},
		{roomy, "ab ac", "widen"},
		{roomy, "a b a", "cycle"},
		{roomy, "a b c a", "cycle"},
		{roomy, "abcd abc ab a", "continue"},
		{roomy, "- - -", "continue"},
		{roomy, "*a *a", "continue"},
		{roomy, "*a *a *a", "repeat"},
		{roomy, "*a *b *c", "widen"},
		{roomy, "*a *b *a", "cycle"},
		{roomy, "a ab", "continue"},
		{roomy, "a ab abc", "rising"},
		{roomy, "?a bc bcd", "continue"},
		{roomy, "a ^bc ^bcd", "continue"},
		{roomy, "a ab cd cde", "continue"},
		{stop.Policy{Rises: 1}, "a ab", "rising"},
		{stop.Policy{Rises: stop.Unlimited}, "a ab abc", "continue"},
		{stop.Policy{Repeats: 1}, "a a", "continue"},
		{stop.Policy{Repeats: 1}, "a a a", "repeat"},
		{stop.Policy{Repeats: 1}, "a b a b", "cycle"},
		{stop.Policy{}, "a b c d e", "budget"},
		{stop.Policy{Attempts: 2}, "a a", "repeat"},
	} {
		d := c.policy.Evaluate(story(c.story))
		got := string(d.Reason)
		if got == "" {
			got = string(d.Action)
		}
		assert.Equal(t, c.want, got, "%s under %+v", c.story, c.policy)
	}
}

func TestTheFirstReasonWins(t *testing.T) {
	attempts := story("abc a ab abc")
	last := &attempts[3]
	*last = stop.Attempt{
		Cancelled: "x", AgentError: "x", Suppression: "x", Blocked: "x", Unchanged: "x", Unverified: "x", Review: "x", OnlyOld: "x",
		Passed: true, Rung: 1, Fingerprints: last.Fingerprints, Elapsed: time.Hour, CostUSD: 9,
	}
	for _, step := range []struct {
		want stop.Reason
		lift func()
	}{
		{stop.Cancelled, func() { last.Cancelled = "" }},
		{stop.AgentError, func() { last.AgentError = "" }},
		{stop.Suppression, func() { last.Suppression = "" }},
		{stop.Blocked, func() { last.Blocked = "" }},
		{stop.NoChange, func() { last.Unchanged = "" }},
		{stop.Unverified, func() { last.Unverified = "" }},
		{stop.Review, func() { last.Review = "" }},
		{stop.Accepted, func() { last.Passed = false }},
		{stop.BrokenBase, func() { last.OnlyOld = "" }},
		{stop.Cycle, func() { last.Fingerprints = []string{"x", "y", "z"} }},
		{stop.Rising, func() { last.Incomplete = true }},
		{stop.Budget, func() { last.Elapsed = 0 }},
		{stop.Budget, func() { last.CostUSD = 0 }},
		{"", func() {}},
	} {
		assert.Equal(t, step.want, stop.Policy{}.Evaluate(attempts).Reason)
		step.lift()
	}
}

func TestASuppressionThatIsSentBackIsNeverAccepted(t *testing.T) {
	cheat := stop.Attempt{Suppression: "nolint", Passed: true}
	policy := stop.Policy{Suppressions: 1}
	assert.Equal(t, stop.Continue, policy.Evaluate([]stop.Attempt{cheat}).Action)
	assert.Equal(t, stop.Suppression, policy.Evaluate([]stop.Attempt{cheat, cheat}).Reason)
	assert.Equal(t, stop.Accepted, policy.Evaluate([]stop.Attempt{cheat, {Passed: true}}).Reason)
}

func TestShrinkingSetsNeverStopATask(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var attempts []stop.Attempt
		for size := 40; size > 0; size -= 1 + random.IntN(5) {
			a := stop.Attempt{Rung: 1 + random.IntN(2), Opaque: random.IntN(2) == 0}
			for range size {
				a.Fingerprints = append(a.Fingerprints, fmt.Sprint(random.IntN(4)))
			}
			attempts = append(attempts, a)
			assert.Equal(t, stop.Continue, stop.Policy{Attempts: stop.Unlimited}.Evaluate(attempts).Action)
		}
	}
}

func ExamplePolicy_Evaluate() {
	joined := stop.Attempt{Failing: []string{"format"}, Fingerprints: []string{"line-too-long"}}
	broken := stop.Attempt{Failing: []string{"lint"}, Fingerprints: []string{"needless-break"}}
	decision := stop.Policy{}.Evaluate([]stop.Attempt{joined, broken, joined})
	fmt.Println(decision.Reason)
	fmt.Println(decision.Detail)
	// Output:
	// cycle
	// attempt 3 brought back the findings of attempt 1, going round format, lint
}
