package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/secret"
)

const (
	maxEvent = 64 << 20

	// maxText is the most that we say at once. Claude Code moves anything over
	// 10,000 characters to a file, and Codex anything over about 2,500 tokens.
	maxText = 8000
)

// An event is what any of the hosts sends.
type event struct {
	Name     string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Dir      string `json:"cwd"`
	Prompt   string `json:"prompt"`
	Subagent string `json:"agent_id"`
	Turn     string `json:"turn_id"` // Codex

	Background []backgroundTask `json:"background_tasks"` // Claude Code

	LastMessage string `json:"last_assistant_message"` // Claude Code and Codex
	Response    string `json:"prompt_response"`        // Gemini CLI

	Conversation  string   `json:"conversation_id"` // this group is Cursor's
	Roots         []string `json:"workspace_roots"`
	Status        string   `json:"status"`
	Text          string   `json:"text"`
	CursorVersion string   `json:"cursor_version"`
}

// A backgroundTask goes on after the turn has ended.
type backgroundTask struct {
	Type string `json:"type"`
}

// leavesAgentAtWork reports a stop after which another agent may still edit. A
// command is none: a server runs for days, beside the person's own edits.
func (e *event) leavesAgentAtWork() bool {
	return slices.ContainsFunc(e.Background, func(t backgroundTask) bool { return t.Type != "shell" && t.Type != "monitor" })
}

// isNotification reports a prompt that Claude Code wrote itself, about work in the background.
func (e *event) isNotification() bool {
	return strings.HasPrefix(e.Prompt, "<task-notification>") || strings.HasPrefix(e.Prompt, "<agent-message ")
}

// echoes reports a prompt that is our own feedback, as Gemini CLI and Cursor send it back.
func (e *event) echoes(feedback string) bool {
	words := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	feedback = words(clip(feedback))
	return feedback != "" && strings.HasSuffix(words(e.Prompt), feedback)
}

// readEvent reads one value, and so does not wait for a host to close r.
func readEvent(r io.Reader) (*event, error) {
	limited := &io.LimitedReader{R: r, N: maxEvent}
	var e event
	err := json.NewDecoder(unicode.UTF8BOM.NewDecoder().Reader(limited)).Decode(&e)
	switch {
	case err != nil && limited.N == 0:
		return nil, fmt.Errorf("the hook's input is over %d MiB", maxEvent>>20)
	case errors.Is(err, io.EOF):
		return nil, errors.New("the hook got no event on its input")
	case err != nil:
		return nil, fmt.Errorf("the hook's input is not an event: %w", err)
	}
	e.Session = cmp.Or(e.Conversation, e.Session)
	return &e, nil
}

// dir returns where the agent works. Of several roots, Cursor starts a
// project's hook in that project's.
func (e *event) dir() string {
	if e.Dir != "" || len(e.Roots) == 0 {
		return cmp.Or(e.Dir, ".")
	}
	if here, err := os.Getwd(); err == nil && slices.Contains(e.Roots, here) {
		return here
	}
	return e.Roots[0]
}

// An Answer is a hook's response to one event. The zero value lets the agent
// carry on, or stop, in silence.
type Answer struct {
	Feedback string // sends the agent back to work, with this text
	Notice   string // is shown to the person
	Context  string // is added to the prompt that was just given; Cursor has no way to
}

// Unverified returns the answer for any trouble of ours: it releases the agent,
// and tells the person.
func Unverified(cause error) Answer {
	return Answer{Notice: "checks: nothing was verified: " + secret.Mask(cause.Error())}
}

// JSON returns the line that a hook prints for the host. The hook must then
// exit 0. Codex rejects any key that it does not know, and Gemini CLI reads
// stderr if stdout is empty.
func (a Answer) JSON(host Host) []byte {
	var out struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
		System   string `json:"systemMessage,omitempty"`

		Specific map[string]string `json:"hookSpecificOutput,omitempty"`

		Continue bool   `json:"continue,omitempty"`
		Followup string `json:"followup_message,omitempty"`
		User     string `json:"user_message,omitempty"`
	}
	feedback, notice := clip(a.Feedback), clip(a.Notice)
	switch {
	case host == Cursor:
		out.Continue, out.Followup, out.User = true, feedback, notice
	case feedback != "":
		out.Decision, out.Reason, out.System = "block", feedback, notice
	default:
		out.System = notice
	}
	if a.Context != "" && host != Cursor {
		out.Specific = map[string]string{"hookEventName": host.dialect().prompt, "additionalContext": clip(a.Context)}
	}
	line, _ := json.Marshal(out) // strings always encode
	return append(line, '\n')
}

func clip(s string) string { return text.Head(strings.TrimSpace(text.Plain(s)), maxText) }
