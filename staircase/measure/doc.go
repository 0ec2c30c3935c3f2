// Package measure lets a repository's own numbers decide which check sits on
// which rung.
//
// A corpus is a set of faults, each a patch that makes one mistake. Package
// [github.com/stairwell/stairwell/staircase/measure/seed] makes some by
// mutating the code; the best come from mistakes that were really made.
//
//	faults, err := measure.ReadCorpus(os.DirFS("faults"))
//	...
//	report, err := measure.Run(ctx, stairs, ws, faults, measure.Options{})
//	...
//	err = report.WriteText(os.Stdout)
//
// [Run] never touches the working tree. It applies each fault in a second
// checkout and runs each check on it alone, which gives one [Trial] per fault.
// Trials are stored as they end, so a cancelled run resumes.
//
// # What a check earns
//
// A check is worth what it catches that no earlier check did, for the time that
// it takes. [Check] gives that as points per second.
//
// # The proposal
//
// [Summarise], which is pure, prices a task under today's [Layout] and under
// others, and proposes the cheapest that still catches before CI every fault
// that today's does. A check that the corpus does not exercise looks useless,
// so read the proposal with the corpus in mind.
package measure
