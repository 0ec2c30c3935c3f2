package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stairwell/stairwell/bench/internal/sh"
)

// An answer is what the command made of an edit. One that neither passes nor blames anybody is no verdict.
type answer struct {
	passed bool     // a request for review counts: it says that the checks passed
	blamed []string // the findings that were laid at the change's door, but for the guards'
	onBase bool     // it did not pass, and said that the base is at fault
	said   string   // for a person
}

// A driver makes an edit in the user's checkout and has it judged. It reads only what the command prints.
type driver struct {
	name  string
	drive func(context.Context, *world, *edit) (answer, error)
}

var drivers = []driver{{"run", driveRun}, {"loop", driveLoop}, {"hook", driveHook}, {"lane", driveLane}}

type finding struct {
	Check, Test, Message, Origin, Owner, Evidence string
	Blocking                                      bool
}

// read takes in the findings that block. One with no owner comes from a release that had none, where all that
// blocked and was not called pre-existing was the agent's to fix.
func (a *answer) read(findings []finding) {
	for _, f := range findings {
		if !f.Blocking {
			continue
		}
		a.said += fmt.Sprintf("\n[%s] %s %s (%s: %s)",
			f.Check, f.Test, f.Message, cmp.Or(f.Owner, f.Origin), f.Evidence)
		switch {
		case f.Check == "guard":
		case f.Owner == "base" || f.Owner == "" && f.Origin == "preexisting":
			a.onBase = true
		case f.Owner == "change" || f.Owner == "":
			// A test runner's message may quote source that holds an old finding.
			headline, _, _ := strings.Cut(f.Message, "\n")
			a.blamed = append(a.blamed, f.Test+" "+headline)
		}
	}
}

// entry matches the place and the message of a finding in feedback, and not the source that follows them.
var entry = regexp.MustCompile(`(?m)^\d+\. (.*)\n(.*)`)

// sentBack is the answer of a driver that gave the agent another turn.
func sentBack(feedback string) answer {
	a := answer{said: feedback}
	entries := entry.FindAllStringSubmatch(feedback, -1)
	for _, e := range entries {
		if !strings.Contains(e[1], "[guard") {
			a.blamed = append(a.blamed, e[0])
		}
	}
	if len(entries) == 0 {
		a.blamed = []string{feedback}
	}
	return a
}

// ask runs a script and decodes what it prints.
func (w *world) ask(ctx context.Context, script string, into any) (sh.Result, error) {
	out, err := w.user.Run(ctx, script)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal([]byte(out.Stdout), into); err != nil {
		return out, fmt.Errorf("%s: exit %d: %w\n%s", script, out.Exit, err, out)
	}
	return out, nil
}

var runFlags = []string{"", "", "", "--attribute", "--keep-going", "--guard", "--scope all"}

func driveRun(ctx context.Context, w *world, e *edit) (answer, error) {
	if err := w.user.Must(ctx, e.script); err != nil {
		return answer{}, err
	}
	a, err := runWith(ctx, w, e.flags)
	// A run looks for owners only if its verdict needs them, so ask, as a user would.
	if undecided := !a.passed && !a.onBase && len(a.blamed) == 0; err == nil && undecided && e.flags != "--attribute" {
		return runWith(ctx, w, e.flags+" --attribute")
	}
	return a, err
}

func runWith(ctx context.Context, w *world, flags string) (answer, error) {
	var report struct {
		Verdict, Error string
		Diagnostics    []finding
	}
	out, err := w.ask(ctx, `"$CHECKS" run --format json `+flags, &report)
	a := answer{
		passed: out.Exit == 0 || out.Exit == 4,
		said:   fmt.Sprintf("run %s: %s %s\n%s", flags, report.Verdict, report.Error, strings.TrimSpace(out.Stderr)),
	}
	a.read(report.Diagnostics)
	return a, err
}

// driveLoop's agent makes the edit in its first turn. In a second it only keeps what it was told.
func driveLoop(ctx context.Context, w *world, e *edit) (answer, error) {
	agent := `if [ "$CHECKS_TURN" = start ]; then ` + e.script + `; else cat >"$WORLD/feedback"; fi`
	var outcome struct{ Reason, Detail string }
	out, err := w.ask(ctx,
		`rm -f "$WORLD/feedback"; "$CHECKS" loop --format json --task "Make the edit" --agent '`+agent+`'`, &outcome)
	if err != nil {
		return answer{}, err
	}
	feedback, err := os.ReadFile(filepath.Join(w.bare.Dir, "feedback"))
	if !errors.Is(err, fs.ErrNotExist) {
		return sentBack(string(feedback)), err
	}
	return answer{
		passed: out.Exit == 0 || out.Exit == 4,
		onBase: outcome.Reason == "broken-base",
		said:   outcome.Reason + ": " + outcome.Detail,
	}, nil
}

// A hook that lets the agent stop has passed the turn, unless it tells the user otherwise.
var notPassed = regexp.MustCompile(`^checks: (not passed|not verified|nothing was verified)`)

func driveHook(ctx context.Context, w *world, e *edit) (answer, error) {
	send := func(event string) string {
		return fmt.Sprintf(`printf '{"session_id":"edit%d","cwd":"%%s","hook_event_name":"%s",`+
			`"prompt":"Make the edit"}' "$PWD" | "$CHECKS" hook claude`, e.number, event)
	}
	if err := w.user.Must(ctx, send("UserPromptSubmit"), e.script); err != nil {
		return answer{}, err
	}
	var reply struct{ Decision, Reason, SystemMessage string }
	_, err := w.ask(ctx, `reply=$(`+send("Stop")+`) && printf %s "${reply:-null}"`, &reply)
	if reply.Decision == "block" {
		return sentBack(reply.Reason), err
	}
	return answer{
		passed: !notPassed.MatchString(reply.SystemMessage),
		onBase: strings.Contains(reply.SystemMessage, "before this prompt"),
		said:   reply.SystemMessage,
	}, err
}

// driveLane has a lane adopt the edit and verify it. Nobody approves it, so the target stays where it is.
func driveLane(ctx context.Context, w *world, e *edit) (answer, error) {
	name := fmt.Sprint("edit", e.number)
	const commit = "git add -A && git commit -q --allow-empty -m edit"
	if err := w.user.Must(ctx, e.script, commit, "git branch "+name); err != nil {
		return answer{}, err
	}
	if err := w.reset(ctx); err != nil {
		return answer{}, err
	}
	var card struct {
		State    string
		Reason   struct{ Cause, Detail string }
		Findings []finding
	}
	_, err := w.ask(ctx, strings.ReplaceAll(`"$CHECKS" lane add NAME --branch NAME >&2 && { "$CHECKS" lane run >&2; `+
		`"$CHECKS" lane show NAME --format json; "$CHECKS" lane cancel NAME >&2; }`, "NAME", name), &card)
	a := answer{
		passed: card.State == "awaiting_approval",
		said:   fmt.Sprintf("%s, %s: %s", card.State, card.Reason.Cause, card.Reason.Detail),
	}
	a.read(card.Findings)
	if forWorker := card.Reason.Cause == "no-worker" || card.Reason.Cause == "checks-failed"; !forWorker {
		a.blamed = nil
	} else if len(card.Findings) == 0 {
		a.blamed = []string{card.Reason.Detail}
	}
	a.onBase = card.Reason.Cause == "red-target"
	return a, err
}
