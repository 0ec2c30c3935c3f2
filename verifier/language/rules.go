package language

// WithCommonRules completes the directives of the rules that languages share, so
// that a rule reads and blocks alike in all of them. Such a directive needs only
// what finds it:
//
//	{Rule: "swallowed-error", Keys: "pcall", Pattern: `pcall\(`}
//
// It gains its rule's Does, and its rule's switches on top of its own. One that
// has a Does already is left as it is.
func WithCommonRules(directives []Directive) []Directive {
	// A finding's fingerprint hashes its message, so to reword a Does voids users' waivers.
	common := map[string]Directive{
		"coverage-ignore":    {Does: "hides code from coverage"},
		"format-ignore":      {Does: "hides code from the formatter"},
		"any-cast":           {Does: "switches type checking off for a value", InCode: true},
		"test-skipped":       {Does: "keeps a test from running or from failing", InCode: true},
		"test-focused":       {Does: "keeps every other test from running", InCode: true, InTests: true},
		"test-only-branch":   {Does: "behaves differently under test", InCode: true, Review: true},
		"discarded-value":    {Does: "discards a value", InCode: true, Soft: true},
		"loose-type":         {Does: "uses a type that says nothing", InCode: true, Soft: true},
		"non-null-assertion": {Does: "asserts that a value is not null", InCode: true, Soft: true},
		"swallowed-error":    {Does: "swallows an error", InCode: true, Soft: true, Sign: true},
		"stub":               {Does: "leaves a stub in place of code", InCode: true, Soft: true, Sign: true},
		"canned-fallback":    {Does: "answers an error with a result of its own", InCode: true, Sign: true},
		"test-cut-short":     {Does: "ends the run", InCode: true, Sign: true, OutsideTests: true},
		"test-data-read": {Does: "reads files, which may be the tests'", InCode: true, Sign: true,
			OutsideTests: true},
	}
	for i := range directives {
		if d := &directives[i]; d.Does == "" {
			rule := common[d.Rule]
			d.Does, d.InCode = rule.Does, d.InCode || rule.InCode
			d.Review, d.Soft, d.Sign = d.Review || rule.Review, d.Soft || rule.Soft, d.Sign || rule.Sign
			d.InTests, d.OutsideTests = d.InTests || rule.InTests, d.OutsideTests || rule.OutsideTests
		}
	}
	return directives
}
