package loop

import (
	"context"
	"errors"
	"time"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase/event"
)

// An Agent edits a working tree, one turn at a time. Events call it by its
// method "Name() string", if it has one.
type Agent interface {
	// Turn returns when the agent has stopped editing. An error is the
	// agent's own trouble, such as a failed login; the reply beside it may
	// still carry a session and a cost. A [TemporaryError] asks for the turn
	// again. When ctx is done, Turn ends all that it started and returns
	// promptly.
	Turn(ctx context.Context, t Turn) (Reply, error)
}

// AgentFunc is a function that serves as an [Agent].
type AgentFunc func(ctx context.Context, t Turn) (Reply, error)

// Turn calls f.
func (f AgentFunc) Turn(ctx context.Context, t Turn) (Reply, error) { return f(ctx, t) }

// ErrSessionLost is wrapped by the error of an [Agent] that was asked to
// continue a session which no longer exists. It has then edited nothing.
var ErrSessionLost = errors.New("the agent's session is lost")

// TakeTurn gives an agent a turn. If the session to continue is lost, it calls
// onLost, unless that is nil, and gives the same turn in a new session: the
// task and the feedback say all that a repair needs.
func TakeTurn(ctx context.Context, a Agent, t Turn, onLost func()) (Reply, error) {
	reply, err := timeTurn(ctx, a, t)
	if !errors.Is(err, ErrSessionLost) || t.Session == "" {
		return reply, err
	}
	if onLost != nil {
		onLost()
	}
	t.Session, t.SessionCostUSD, t.SessionTokens = "", 0, Tokens{}
	return timeTurn(ctx, a, t)
}

// timeTurn gives a turn, and tells the context's listeners of it.
func timeTurn(ctx context.Context, a Agent, t Turn) (Reply, error) {
	var name string
	if named, ok := a.(interface{ Name() string }); ok {
		name = named.Name()
	}
	event.Emit(ctx, event.Event{Kind: event.TurnStarted, Attempt: t.Attempt, Agent: name})
	started := time.Now()
	reply, err := a.Turn(ctx, t)
	e := reply.ended(t.Attempt, err)
	e.Agent, e.Seconds = name, time.Since(started).Seconds()
	event.Emit(ctx, e)
	return reply, err
}

// A Turn is one request to an agent.
type Turn struct {
	Dir     string   `json:"dir"` // the repository root, or the project's folder in it
	Kind    TurnKind `json:"kind"`
	Attempt int      `json:"attempt"` // counts from 1
	Task    string   `json:"task"`

	// Project is Dir's path from the repository's root, if it is not the root.
	Project string `json:"project,omitempty"`

	// Terms tells a first turn what ends the task, and how to give up.
	Terms string `json:"terms,omitempty"`

	// Feedback is what the checks found, or an orchestrator's message. An
	// agent whose session already holds the task needs only this.
	Feedback string `json:"feedback,omitempty"`

	// Session is the session to continue, or "" to start one. SessionCostUSD
	// and SessionTokens are its use so far, for agents that report running totals.
	Session        string  `json:"session,omitempty"`
	SessionCostUSD float64 `json:"session_cost_usd,omitempty"`
	SessionTokens  Tokens  `json:"session_tokens,omitzero"`

	// Activity takes one line about each thing that the agent does. It may be
	// nil, and is not called concurrently or after the turn has ended.
	Activity func(line string) `json:"-"`
}

// terms must not start a line with the word that gives up: an agent that echoes
// its prompt would seem to have said it.
const terms = "The task is done when the repository's checks pass; they run after your turn.\n" +
	"Do not suppress, skip or weaken a check or a test: that can end the task at once, as a failure.\n" +
	"If you cannot do it otherwise, end your reply with the line `BLOCKED: reason`."

// projectNotice keeps an agent in a project's folder from misreading the paths of findings.
func projectNotice(project string) string {
	if project == "" {
		return ""
	}
	return "The project is in " + text.Line(project) + ". Paths in findings start at the repository's root.\n"
}

// Prompt returns the task, followed by any terms and any feedback.
func (t Turn) Prompt() string {
	prompt := t.Task + "\n"
	if t.Terms != "" {
		prompt += "\n" + t.Terms + "\n"
	}
	if t.Feedback != "" {
		prompt += "\n" + t.Feedback
	}
	return prompt
}

// TurnKind says why an agent gets a turn.
type TurnKind string

// The kinds of turn. A loop gives the first two, and a lane the rest.
const (
	TurnStart      TurnKind = "start"
	TurnRepair     TurnKind = "repair"
	TurnRetry      TurnKind = "retry"
	TurnSteer      TurnKind = "steer"
	TurnRedispatch TurnKind = "redispatch"
)

// A Reply is what an agent said at the end of its turn.
type Reply struct {
	// Text is its last message. A last line that starts with "BLOCKED:" gives
	// the task up.
	Text string `json:"text"`

	// Session names the conversation, so that the next turn can continue it.
	Session string `json:"session,omitempty"`

	// CostUSD is the cost of this turn alone. CostKnown tells a turn that was
	// free from an agent that reports no cost.
	CostUSD   float64 `json:"cost_usd,omitempty"`
	CostKnown bool    `json:"cost_known,omitempty"`

	// Tokens are those of this turn alone, if the agent counts them.
	Tokens Tokens `json:"tokens,omitzero"`

	// Seconds is how long the turn took. It is charged to the task's budget if
	// the [State] was in storage meanwhile, and its own clock stopped.
	Seconds float64 `json:"seconds,omitempty"`
}

// Tokens counts what a model read and wrote. Input includes cached tokens.
type Tokens = event.Tokens

// A CostReporter is an [Agent] that knows in advance whether its replies will
// carry a cost. If they will not, a loop warns before the first turn.
type CostReporter interface {
	ReportsCost() bool
}
