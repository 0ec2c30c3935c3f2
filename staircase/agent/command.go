package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/agent/internal/child"
	"github.com/stairwell/stairwell/staircase/loop"
)

// Command is an agent that is a shell command. It runs in the repository root
// with the task and any feedback on stdin, CHECKS_ATTEMPT set to the attempt's
// number and CHECKS_TURN to the turn's kind. Its stdout is its reply, and a
// failing exit is an error, which is temporary if the status is 75.
//
// It may end its output with the JSON that [loop.ReadReply] reads, to report its
// session, cost and tokens. The session comes back in CHECKS_SESSION.
type Command struct {
	Run string   // a line for sh
	Env []string // KEY=value entries added to this process's environment

	// Silence ends a turn in which the command writes nothing for so long.
	// The default is no limit, since many commands speak only at the end.
	Silence time.Duration
}

// commandSession stands for the session of a [Command] that names none. It is told
// everything each time, so there is no session to lose.
const commandSession = "command"

// exitTempFail is EX_TEMPFAIL of sysexits.h.
const exitTempFail = 75

// Turn runs the command once.
func (c Command) Turn(ctx context.Context, t loop.Turn) (loop.Reply, error) {
	if strings.TrimSpace(c.Run) == "" {
		return loop.Reply{}, errors.New("the agent's command is empty")
	}
	activity := child.NewActivity(t)
	defer activity.Close()
	say := func(line []byte) { activity.Say(string(line)) }
	outLines, errLines := &child.Lines{Max: child.MaxReply, Each: say}, &child.Lines{Max: child.MaxReply, Each: say}
	stdout, stderr := new(proc.Tail), new(proc.Tail)

	ctx, watchdog, cancel := child.Watch(ctx, c.Silence)
	defer cancel(nil)
	cmd := child.Command(ctx, t, c.Env, "sh", "-c", c.Run)
	cmd.Stdin = strings.NewReader(t.Prompt())
	cmd.Stdout, cmd.Stderr = io.MultiWriter(stdout, outLines, watchdog), io.MultiWriter(stderr, errLines, watchdog)
	if cmd.Env = append(cmd.Env, "CHECKS_SESSION="); t.Session != commandSession {
		cmd.Env[len(cmd.Env)-1] += t.Session
	}
	defer proc.Tether(cmd)()
	exit, err := proc.Run(ctx, cmd)
	outLines.Flush()
	errLines.Flush()

	if err == nil && exit != 0 {
		err = fmt.Errorf("the agent's command exited with status %d", exit)
	}
	if exit == exitTempFail {
		err = &loop.TemporaryError{Err: err}
	}
	switch {
	case err != nil && len(stderr.Bytes()) > 0:
		err = child.Explain(err, stderr)
	case err != nil:
		err = child.Explain(err, stdout)
	}
	reply, unreadable := readOutput(stdout.Take())
	reply.Session = cmp.Or(reply.Session, t.Session, commandSession)
	return reply, cmp.Or(err, unreadable)
}

// readOutput takes a command's account of its turn off the end of its output.
// Other JSON there is part of the reply's text.
func readOutput(output string) (loop.Reply, error) {
	start := strings.LastIndex("\n"+output, "\n{")
	var keys map[string]json.RawMessage
	if start < 0 || json.Unmarshal([]byte(output[start:]), &keys) != nil || len(keys) == 0 {
		return loop.Reply{Text: output}, nil
	}
	reply, err := loop.ReadReply([]byte(output[start:]))
	if err != nil && keys["cost_usd"] != nil {
		return loop.Reply{Text: output}, fmt.Errorf("the end of the agent's output: %w", err)
	} else if err != nil {
		return loop.Reply{Text: output}, nil
	}
	reply.Text = cmp.Or(reply.Text, output[:start])
	return reply, nil
}
