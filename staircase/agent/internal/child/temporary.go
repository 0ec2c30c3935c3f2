package child

import "github.com/stairwell/stairwell/diag/text"

// busy matches a rate limit or an overload: its HTTP status where a status
// stands, or the name that a model's API gives it.
var busy = text.LazyRegexp(`(?i)\b(status|code|error|http)\W{1,6}(429|502|503|504|529)\b|` +
	`\b(rate.?limit|too many requests|overloaded|resource.exhausted|high demand|at capacity)`)

// quotaSpent matches a quota that no short wait brings back, which shares the
// status of a rate limit.
var quotaSpent = text.LazyRegexp(`(?i)insufficient.quota|credit balance|daily quota|usage.limit`)

// Busy reports whether an agent's account of a failed turn tells of a rate
// limit or an overload. It is for agents that give the cause only as text.
func Busy(failure string) bool {
	return busy().MatchString(failure) && !quotaSpent().MatchString(failure)
}
