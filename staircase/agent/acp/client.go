package acp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/agent/internal/child"
	"github.com/stairwell/stairwell/staircase/loop"
)

// A client follows one prompt, and answers the agent's questions during it.
type client struct {
	turn     loop.Turn
	activity *child.Activity
	message  proc.Tail // since the last tool call
	total    *float64  // the session's cost, in dollars
	calls    map[sdk.ToolCallId]*toolCall
}

// A toolCall gathers what several messages say about one call, since a request
// for permission need only name it.
type toolCall struct {
	title string
	kind  sdk.ToolKind
	paths []string
}

func (c *client) update(u sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.message.Add(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		call := u.ToolCall
		c.note(call.ToolCallId, call.Title, call.Kind, call.Locations, call.Content)
	case u.ToolCallUpdate != nil:
		call := u.ToolCallUpdate
		c.note(call.ToolCallId, value(call.Title), value(call.Kind), value(call.Locations), value(call.Content))
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil && strings.EqualFold(u.UsageUpdate.Cost.Currency, "USD"):
		c.total = &u.UsageUpdate.Cost.Amount
	}
}

func value[T any](p sdk.Patch[T]) T {
	v, _ := p.Value()
	return v
}

func (c *client) note(id sdk.ToolCallId, title string, kind sdk.ToolKind, at []sdk.ToolCallLocation, content []sdk.ToolCallContent) *toolCall {
	call := c.calls[id]
	if call == nil {
		call = &toolCall{kind: sdk.ToolKindOther}
		c.calls[id] = call
		c.activity.Say(c.message.Take())
		c.activity.Say(title)
	}
	call.title, call.kind = cmp.Or(title, call.title), cmp.Or(kind, call.kind)
	for _, location := range at {
		call.paths = append(call.paths, location.Path)
	}
	for _, item := range content {
		if item.Diff != nil {
			call.paths = append(call.paths, item.Diff.Path)
		}
	}
	return call
}

func (c *client) finish(session string) loop.Reply {
	reply := loop.Reply{Text: c.message.Take(), Session: session}
	c.activity.Say(reply.Text)
	if c.total != nil {
		reply.CostKnown, reply.CostUSD = true, child.TurnCost(c.turn, *c.total)
	}
	return reply
}

// permit never picks "always", which would grant calls that we do not see.
func (c *client) permit(r sdk.RequestPermissionRequest, allow []string) sdk.RequestPermissionResponse {
	asked := r.ToolCall
	call := c.note(asked.ToolCallId, value(asked.Title), value(asked.Kind), value(asked.Locations), value(asked.Content))
	want := sdk.PermissionOptionKindAllowOnce
	if !slices.Contains(allow, string(call.kind)) && !call.staysIn(c.turn.Dir) {
		want = sdk.PermissionOptionKindRejectOnce
		c.activity.Say("not allowed: " + call.title)
	}
	for _, option := range r.Options {
		if option.Kind == want {
			return choose(&option)
		}
	}
	return choose(nil)
}

// choose answers with an option, or declines to pick one.
func choose(option *sdk.PermissionOption) (r sdk.RequestPermissionResponse) {
	if option == nil {
		r.Outcome.Cancelled = &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}
	} else {
		r.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: option.OptionId}
	}
	return r
}

// staysIn reports whether the call is known to touch only files under dir.
func (c *toolCall) staysIn(dir string) bool {
	switch c.kind {
	case sdk.ToolKindThink:
		return true
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		return len(c.paths) > 0 && !slices.ContainsFunc(c.paths, func(path string) bool { return !inside(dir, path) })
	}
	return false
}

// inside reports whether path, which need not exist, leads to a place under
// dir and outside any git directory.
func inside(dir, path string) bool {
	if slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return false // after a link, it does not lead where it seems to
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	missing := ""
	for _, err := os.Lstat(path); os.IsNotExist(err) && path != filepath.Dir(path); _, err = os.Lstat(path) {
		path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false
	}
	rel, err := filepath.Rel(root, filepath.Join(path, missing))
	return err == nil && filepath.IsLocal(rel) && !slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(rel)), "/"), ".git")
}
