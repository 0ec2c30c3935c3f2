package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/agent/internal/child"
	"github.com/stairwell/stairwell/staircase/loop"
)

// Headless holds the settings of [Claude], [Codex] and [Gemini]. The zero
// value runs the agent found on PATH, as the user set it up, and lets it edit
// the workspace.
type Headless struct {
	Path string // the program; the default is the agent's usual name

	// Args are the agent's own flags. One that sets its permissions replaces
	// our default.
	Args []string

	Env []string // KEY=value entries added to this process's environment

	// Silence ends a turn in which the agent reports nothing for so long. The
	// default is 15 minutes, and a negative value means no limit.
	Silence time.Duration
}

// args returns the user's flags, followed by the given permissions unless one
// of the flags that set permissions is among them. The agents refuse both.
func (h Headless) args(permissions string, setBy ...string) []string {
	args := slices.Clone(h.Args)
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(setBy, name) {
			return args
		}
	}
	return append(args, strings.Fields(permissions)...)
}

// A transcript is what an agent's events have said about a turn so far.
type transcript struct {
	turn  loop.Turn
	say   func(string)
	abort func(error)

	reply   loop.Reply
	ended   bool   // an event has ended the turn, well or badly
	failure string // the agent's own account of what went wrong
	busy    bool   // an event gave a rate limit or an overload as the failure's cause
}

// opened notes the session. An agent that quietly opens a new one lacks the
// task, so it is stopped before it acts on feedback alone.
func (t *transcript) opened(session string) {
	if t.turn.Session != "" && session != t.turn.Session {
		t.abort(fmt.Errorf("%w: it opened %s in place of %s", loop.ErrSessionLost, session, t.turn.Session))
		return
	}
	t.reply.Session = session
}

// A dialect is how one agent is started, and how its events E are read.
type dialect[E any] struct {
	name string
	args []string
	read func(*transcript, *E)
	lost []string // what it says, in any case, of a session that it cannot find
}

// run gives an agent one turn, and reads its stream of JSON lines.
func (d dialect[E]) run(ctx context.Context, h Headless, t loop.Turn) (loop.Reply, error) {
	if strings.HasPrefix(t.Session, "-") { // it would be read as a flag
		return loop.Reply{}, fmt.Errorf("%s: %w: %q is no session's id", d.name, loop.ErrSessionLost, t.Session)
	}
	activity := child.NewActivity(t)
	defer activity.Close()
	ctx, watchdog, cancel := child.Watch(ctx, cmp.Or(h.Silence, child.DefaultSilence))
	defer cancel(nil)

	script := &transcript{turn: t, say: activity.Say, abort: cancel}
	stderr, garbled := new(proc.Tail), new(proc.Tail)
	lines := &child.Lines{Max: child.MaxEvent, Each: func(line []byte) {
		var event E
		if err := json.Unmarshal(line, &event); err == nil || isNewShape(line, err) {
			d.read(script, &event)
		} else {
			fmt.Fprintln(garbled, child.Quote(string(line)))
		}
	}}
	cmd := child.Command(ctx, t, h.Env, cmp.Or(h.Path, d.name), d.args...)
	cmd.Stdin = strings.NewReader(child.Prompt(t))
	cmd.Stdout, cmd.Stderr = io.MultiWriter(lines, watchdog), stderr
	defer proc.Tether(cmd)()
	exit, err := proc.Run(ctx, cmd)
	lines.Flush()

	if cause := context.Cause(ctx); errors.Is(cause, loop.ErrSessionLost) {
		return loop.Reply{}, fmt.Errorf("%s: %w", d.name, cause)
	}
	if _, silent := errors.AsType[*child.SilenceError](err); silent && script.ended {
		err = nil // it finished its turn, and only failed to exit
	}
	if err == nil {
		err = d.verdict(script, exit, stderr, garbled)
	}
	if err != nil {
		return script.reply, fmt.Errorf("%s: %w", d.name, err)
	}
	return script.reply, nil
}

// isNewShape reports whether line is an event in which some field has a type
// that we do not expect. The other fields have then been read.
func isNewShape(line []byte, err error) bool {
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return mistyped && line[0] == '{'
}

// verdict says what, if anything, went wrong in a turn whose process exited.
func (d dialect[E]) verdict(t *transcript, exit int, stderr, garbled *proc.Tail) error {
	var err error
	switch {
	case t.failure != "":
		err = errors.New(child.Quote(t.failure))
	case exit != 0:
		err = child.Explain(fmt.Errorf("exit status %d", exit), garbled, stderr)
	case !t.ended:
		err = child.Explain(errors.New("its output has no event that ends the turn"), garbled, stderr)
	default:
		return nil
	}
	if t.turn.Session != "" && t.reply.Session == "" && text.ContainsAny(strings.ToLower(err.Error()), d.lost...) {
		return fmt.Errorf("%w: %w", loop.ErrSessionLost, err)
	}
	if t.busy || child.Busy(t.failure) {
		return &loop.TemporaryError{Err: err}
	}
	return err
}

// usage is how Codex and Gemini CLI count tokens.
type usage struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
}

// toolInput holds the arguments that tell a reader what a tool call is about.
type toolInput struct {
	FilePath string `json:"file_path"`
	Command  string `json:"command"`
	Pattern  string `json:"pattern"`
}

func (t *transcript) used(tool string, in toolInput) {
	t.say(tool + " " + cmp.Or(strings.TrimPrefix(in.FilePath, t.turn.Dir+"/"), in.Command, in.Pattern))
}
