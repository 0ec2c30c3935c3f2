package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/automation"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/verifier/language"
)

// adoptCI adds the checks that the repository's CI has and the draft lacks. With
// no quick check of its own, the draft also gets CI's unknown commands, as comments.
func (d *Draft) adoptCI(r *repo) {
	audit := r.ci
	for _, c := range d.checks {
		if c.withheld == "" {
			// A built-in verifier is named for its command.
			run := cmp.Or(c.Run, strings.ReplaceAll(c.Uses, "-", " "))
			dir := path.Join(audit.Project, c.site.Dir)
			audit.Checks = append(audit.Checks, automation.Check{ID: c.ID, Dir: dir, Run: run})
		}
	}
	d.ciSteps = audit.Entries()
	isSkeleton := len(audit.Checks) == 0
	adopted := map[string]string{}
	for i, e := range d.ciSteps {
		if e.By != nil || e.Reason != "" && (!isSkeleton || !e.Unknown) {
			continue
		}
		key := fmt.Sprint(e.Dir, "\x00", e.Run, e.Env)
		if adopted[key] == "" {
			c := checkFor(e, r, isSkeleton)
			c.ID = d.claimID(c.ID)
			d.checks, adopted[key] = append(d.checks, c), c.ID
		}
		d.ciSteps[i].By = []string{adopted[key]}
	}
}

func checkFor(e automation.Entry, r *repo, isSkeleton bool) check {
	c := check{job: jobCI, withheld: e.Reason, site: &site{Site: &language.Site{Repo: r.Repo, Dir: e.Dir}}}
	env := map[string]string{"CI": "true"} // or a test runner may wait for changes
	maps.Copy(env, e.Env)
	// It may build, as others do, and nothing says that two can do so at once.
	c.Check = language.Check{Rung: 3, ID: "ci-" + slug(cmp.Or(e.Tool, e.Job)), Run: e.Run, Env: env,
		Parser: "exit-status", Exclusive: true, Why: "From " + place(e) + "."}
	if isSkeleton {
		c.Rung = 2
	} else if e.Variant {
		c.Rung = 4
	}
	return c
}

func place(e automation.Entry) string {
	if e.Job == "" {
		return text.Line(e.File)
	}
	return text.Line(e.File + ", job " + e.Job)
}

// judgeAdopted withholds a command of CI's that does not work as a check here.
func (t *trial) judgeAdopted(c *check, report staircase.Report, overwritten []string) {
	switch result := report.Check(c.ID); {
	case rewrites(report) || slices.ContainsFunc(overwritten, t.isPersonal):
		c.withheld = "it rewrites files"
	case result == nil || result.Status == staircase.StatusFailed:
		c.withheld = "it fails here"
	case strings.Contains(result.Error, "timed out"):
		t.note(`there was no time to finish %s; "checks run --scope all --rungs %d" shows whether it passes`,
			c.ID, c.Rung)
	case result.Status == staircase.StatusUnverified:
		c.withheld = "it could not run here: " + brief(result.Error)
	}
}

// reminder keeps a skeleton in which no check is turned on from passing every change.
func (d *Draft) reminder() []check {
	if len(d.ciSteps) == 0 || slices.ContainsFunc(d.checks, func(c check) bool { return c.withheld == "" }) {
		return nil
	}
	return []check{{site: &site{Site: &language.Site{Dir: "."}}, Check: language.Check{Rung: 1, ID: "unfinished",
		Run: "echo 'Turn on a check in this file, and delete this one.' >&2; exit 1", Parser: "exit-status"}}}
}

func (d *Draft) writeCISteps(w *writer) {
	if len(d.ciSteps) > 0 {
		w.line(0, "\n# What CI runs. `checks doctor` reports a checking step that is neither run nor left out here.")
	}
	var heading string
	for _, e := range d.ciSteps {
		if place(e) != heading {
			heading = place(e)
			w.line(0, "# "+heading+":")
		}
		for _, c := range d.checks {
			if c.withheld != "" && slices.Contains(e.By, c.ID) {
				e.Reason = c.withheld
			}
		}
		if e.Reason != "" {
			w.line(0, "#   "+e.LeftOut()+", since "+text.Line(e.Reason))
		} else {
			w.line(0, "#   "+e.Name()+" is run by "+strings.Join(e.By, ", "))
		}
	}
}
