package agent

import (
	"cmp"
	"context"
	"strings"

	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/loop"
)

// Gemini drives Gemini CLI. By default it runs with --approval-mode auto_edit.
// It always gets --skip-trust, without which it edits nothing in a directory
// that it has not seen, such as a lane's worktree. It reports no cost.
type Gemini Headless

// Name is what events call the agent.
func (Gemini) Name() string { return "gemini" }

// ReportsCost implements [loop.CostReporter].
func (Gemini) ReportsCost() bool { return false }

// Turn runs "gemini" once.
func (g Gemini) Turn(ctx context.Context, t loop.Turn) (loop.Reply, error) {
	args := Headless(g).args("--approval-mode auto_edit", "--approval-mode", "--yolo", "-y")
	args = append(args, "--skip-trust", "--output-format", "stream-json")
	if t.Session != "" {
		args = append(args, "--resume", t.Session)
	}
	// It reads "@name" as a request to attach that file, and respaces the text
	// around it. A tool's output must do neither.
	t.Feedback = strings.ReplaceAll(t.Feedback, "@", `\@`)
	return dialect[geminiEvent]{
		name: "gemini", args: args, read: new(geminiReader).read,
		lost: []string{"error resuming session"},
	}.run(ctx, Headless(g), t)
}

type geminiEvent struct {
	Type       string    `json:"type"`
	Session    string    `json:"session_id"`
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	Tool       string    `json:"tool_name"`
	Parameters toolInput `json:"parameters"`
	Status     string    `json:"status"`
	Severity   string    `json:"severity"`
	Message    string    `json:"message"`
	Response   *string   `json:"response"`
	Stats      usage     `json:"stats"`
	Error      struct {
		Message string `json:"message"`
	} `json:"error"`
}

// A geminiReader joins the pieces of a message, which a tool call ends.
type geminiReader struct{ message proc.Tail }

func (r *geminiReader) read(t *transcript, e *geminiEvent) {
	switch e.Type {
	case "": // the summary of --output-format json, which a wrapper script may ask for
		if e.Response != nil {
			t.opened(e.Session)
			t.reply.Text = *e.Response
		}
		if e.Response != nil || e.Error.Message != "" {
			t.ended, t.failure = true, e.Error.Message
		}
	case "init":
		t.opened(e.Session)
	case "message":
		if e.Role == "assistant" {
			r.message.Add(e.Content)
		}
	case "tool_use":
		t.say(r.message.Take())
		t.used(e.Tool, e.Parameters)
	case "error":
		t.say(e.Message)
		if e.Severity == "error" {
			t.failure = e.Message
		}
	case "result":
		t.ended, t.reply.Text, t.reply.Tokens = true, r.message.Take(), loop.Tokens(e.Stats)
		t.say(t.reply.Text)
		if e.Status == "success" {
			t.failure = ""
		} else {
			t.failure = cmp.Or(e.Error.Message, t.failure, "the turn failed")
		}
	}
}
