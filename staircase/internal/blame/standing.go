package blame

import (
	"github.com/stairwell/stairwell/diag"
)

// Reported is the evidence of a finding that [Recall] knows from an earlier turn.
const Reported = "it has been reported before"

// Recall keeps an agent from being sent back for findings that a person has been
// told of. One that may hide others still blocks the later rungs, unless its
// standing twin is excused, as a waiver does. Recall reports whether it met such a twin.
func Recall(findings, standing []diag.Diagnostic, incomplete bool) (waived bool) {
	if len(standing) == 0 {
		return false
	}
	twins := map[string][]*diag.Diagnostic{}
	for i := range standing {
		twins[standing[i].Fingerprint] = append(twins[standing[i].Fingerprint], &standing[i])
	}
	for i := range findings {
		d := &findings[i]
		left := twins[d.Fingerprint]
		if len(left) == 0 || d.NotTheChanges() || d.Excused != "" {
			continue
		}
		twins[d.Fingerprint] = left[1:]
		d.Owner, d.Evidence, d.Origin = diag.ByBase, Reported, ""
		if accepted := left[0].Excused != ""; accepted || !incomplete && !d.IsOpaque() {
			d.Blocking, d.Excused, waived = false, Reported, waived || accepted
		}
	}
	return waived
}
