package parser

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Golangci reads the output of "golangci-lint run --output.json.path=stdout".
// A compile error hides all other findings, and so makes the run incomplete.
// So does a count that stops exactly at one of the tool's caps.
// The parser is a [verifier.Amender] that lifts the cap of one finding a line.
func Golangci() verifier.Parser { return golangci{format(readGolangci).of("golangci-lint")} }

type golangci struct{ format }

// Amend implements [verifier.Amender]. Nothing in the output shows that an old
// finding hid a new one on its line.
func (golangci) Amend(command string) string {
	if strings.Contains(command, "uniq-by-line") {
		return command
	}
	return strings.ReplaceAll(command, "golangci-lint run", "golangci-lint run --uniq-by-line=false")
}

type golangciIssue struct {
	FromLinter, Text, Severity string
	Pos                        struct {
		Filename     string
		Line, Column int
	}
}

type golangciReport struct {
	Issues list[golangciIssue]
	Report struct{ Error string }
}

func readGolangci(r *run, data []byte) error {
	first := len(r.Diagnostics)
	err := requireDocuments(data, '{', func(report *golangciReport) error {
		if !report.Issues.present {
			return errOtherObject
		}
		for _, issue := range report.Issues.items {
			d := place{r.nearestPath(issue.Pos.Filename), issue.Pos.Line, issue.Pos.Column}.finding(issue.Text)
			d.Rule, d.Severity = issue.FromLinter, severityOf(issue.Severity)
			r.tree.convertColumns(&d, byteUnits)
			addGolangciFinding(r, d)
		}
		r.complain(report.Report.Error)
		return nil
	})
	settleGolangci(r, first)
	return err
}

func addGolangciFinding(r *run, d diag.Diagnostic) {
	d.Class = diag.Style
	if d.Rule == "typecheck" {
		r.Incomplete, r.repeats = true, true
		// The compiler's whole output can be the text of one issue.
		if before, output, ok := strings.Cut(d.Message, ": # "); ok {
			if strings.Contains(before, "(") { // "could not import x (-: # x ...)"
				output = strings.TrimSuffix(output, ")")
			}
			if len(addGoErrors(r, "# "+output, d.Rule)) > 0 {
				return
			}
		}
		d.Class = goClass(d.Message)
	}
	r.add(d)
}

// settleGolangci finishes the findings from first on, in either of the tool's
// formats.
func settleGolangci(r *run, first int) {
	if exit := r.toolExit(); exit == 4 || exit == 7 {
		r.complain("golangci-lint timed out or could not load a package")
	}
	found := r.Diagnostics[first:]
	if reachedGolangciCap(r, found) {
		r.doubt("golangci-lint reached a cap on its output")
	}
	r.Diagnostics = r.Diagnostics[:first+len(foldRelatedIssues(found))]
}

// foldRelatedIssues attaches each "CODE(related information): ..." issue to
// the nearest finding of that code, in its file if there is one.
func foldRelatedIssues(all []diag.Diagnostic) []diag.Diagnostic {
	const marker, otherFile = "(related information): ", 1 << 30
	owners := map[string][]*diag.Diagnostic{}
	for i := range all {
		code, _, _ := strings.Cut(all[i].Message, ": ")
		owners[code] = append(owners[code], &all[i])
	}
	for i := range all {
		span := &all[i]
		distance := func(d *diag.Diagnostic) int {
			if d.File != span.File {
				return otherFile
			}
			return max(d.Line-span.Line, span.Line-d.Line)
		}
		if code, message, ok := strings.Cut(span.Message, marker); ok && owners[code] != nil {
			owner := slices.MinFunc(owners[code], func(a, b *diag.Diagnostic) int { return distance(a) - distance(b) })
			addRelated(owner, place{span.File, span.Line, span.Column}, message)
			span.Message = ""
		}
	}
	return slices.DeleteFunc(all, func(d diag.Diagnostic) bool { return d.Message == "" })
}

// reachedGolangciCap reports whether findings may have been dropped by the
// caps on equal messages and on one linter, of which the output says nothing.
func reachedGolangciCap(r *run, found []diag.Diagnostic) bool {
	reached := func(limit int, key func(*diag.Diagnostic) string) bool {
		counts, highest := map[string]int{}, 0
		for i := 0; i < len(found) && highest <= limit; i++ {
			k := key(&found[i])
			counts[k]++
			highest = max(highest, counts[k])
		}
		return limit > 0 && highest == limit
	}
	return len(found) > 0 &&
		(reached(golangciCap(r, "max-same-issues", 3), func(d *diag.Diagnostic) string { return d.Message }) ||
			reached(golangciCap(r, "max-issues-per-linter", 50), func(d *diag.Diagnostic) string { return d.Rule }))
}

// golangciCap returns a cap as the command or the settings give it. 0 is none.
func golangciCap(r *run, setting string, byDefault int) int {
	text := r.settings(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
	for line := range lines(text) {
		before, value, _ := strings.Cut(line, setting)
		if limit, _, ok := cutNumber(strings.TrimLeft(value, `=: "`)); ok && !strings.Contains(before, "#") {
			return limit
		}
	}
	return byDefault
}
