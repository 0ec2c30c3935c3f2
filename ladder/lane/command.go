package lane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

// An Orchestrator decides what to do with a lane that automatic recovery could
// not land.
type Orchestrator interface {
	// Decide answers with one of the card's Options, or [ladder.HandOver]. Any
	// other answer, or an error, gives the lane to a person. It may be called
	// concurrently, and again for the same card after a crash. Its context
	// ends at the lane's deadline.
	Decide(ctx context.Context, c Card) (Answer, error)
}

// An Answer is an orchestrator's decision, and what the worker is to be told.
type Answer struct {
	Action  ladder.Action `json:"action"`
	Message string        `json:"message"`
}

// Auto is the [Orchestrator] that takes the cheapest option left: it steers,
// then redispatches.
type Auto struct{}

// Decide implements [Orchestrator].
func (Auto) Decide(_ context.Context, c Card) (Answer, error) {
	if len(c.Options) == 0 {
		return Answer{Action: ladder.HandOver}, nil
	}
	return Answer{Action: c.Options[0]}, nil
}

// A Command is a line for sh that is given one JSON object on stdin. It serves
// as an [Orchestrator], as a [Lander], and through Notify as a way to deliver
// cards. Where an answer is needed, it is one JSON object: all of stdout, or
// its last line. A failing exit is an error, and 75 a [loop.TemporaryError].
type Command struct {
	Run string
	Dir string // the default is the current directory, or for a lander the repository
}

// Decide gives the command a [Card], and reads an [Answer].
func (c Command) Decide(ctx context.Context, card Card) (Answer, error) {
	var answer Answer
	err := c.call(ctx, card, &answer, "CHECKS_LANE="+card.Name)
	return answer, err
}

// Notify gives the command a [Card].
func (c Command) Notify(ctx context.Context, card Card) error {
	return c.call(ctx, card, nil, "CHECKS_LANE="+card.Name)
}

// Tip returns the target's commit on origin, where pull requests merge, or the
// local branch if there is no such remote.
func (c Command) Tip(ctx context.Context, r *Repo, target string) (string, error) {
	if !r.hasRemote(ctx, "origin") {
		return Local{}.Tip(ctx, r, target)
	}
	return Push{}.Tip(ctx, r, target)
}

// Land gives the command a [Landing], and reads a [Receipt]. For the sake of
// shell scripts, the landing is also in CHECKS_LANE, CHECKS_BRANCH,
// CHECKS_TARGET, CHECKS_BASE, CHECKS_CANDIDATE and CHECKS_WITHDRAW.
func (c Command) Land(ctx context.Context, r *Repo, l Landing) (Receipt, error) {
	if c.Dir == "" {
		c.Dir = r.dir
	}
	input := struct {
		Version int `json:"version"`
		Landing
	}{Version, l}
	var receipt Receipt
	err := c.call(ctx, input, &receipt, "CHECKS_LANE="+l.Lane, "CHECKS_BRANCH="+l.Branch,
		"CHECKS_TARGET="+l.Target, "CHECKS_BASE="+l.Base, "CHECKS_CANDIDATE="+l.Candidate,
		"CHECKS_WITHDRAW="+strconv.FormatBool(l.Withdraw))
	return receipt, err
}

func (c Command) call(ctx context.Context, input, answer any, env ...string) error {
	data, err := json.Marshal(input)
	if err != nil {
		return err
	}
	var stdout, stderr proc.Tail
	cmd := proc.Command(ctx, "sh", "-c", c.Run)
	cmd.Dir, cmd.Env = c.Dir, append(cmd.Env, env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(data, '\n')), &stdout, &stderr
	switch exit, err := proc.Run(ctx, cmd); {
	case err != nil:
		return err
	case exit == 75: // EX_TEMPFAIL
		return &loop.TemporaryError{Err: fmt.Errorf("the command exited with status 75: %s", text.Tail(stderr.Bytes(), 500))}
	case exit != 0 && len(stderr.Bytes()) == 0:
		return fmt.Errorf("the command exited with status %d", exit)
	case exit != 0:
		return fmt.Errorf("the command exited with status %d: %s", exit, text.Tail(stderr.Bytes(), 500))
	case answer == nil:
		return nil
	}
	out := bytes.TrimSpace(stdout.Bytes())
	switch {
	case len(out) == 0:
		return errors.New("the command printed no answer")
	case json.Unmarshal(out, answer) != nil && json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], answer) != nil:
		return fmt.Errorf("the command's answer is not a JSON object: %s", text.Tail(out, 500))
	}
	return nil
}
