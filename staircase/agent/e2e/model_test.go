//go:build integration && linux

package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A move is one answer of the scripted model. Exactly one kind is set.
type move struct {
	Say             string
	Path, Contents  string // write a file, with the agent's own tool
	Tool, Namespace string // call a tool
	Args            object
	Status          int // fail this request and all that follow
	Hang            bool
}

func say(text string) move             { return move{Say: text} }
func write(path, contents string) move { return move{Path: path, Contents: contents} }

// A model plays its moves in order, in whichever API it is asked.
type model struct {
	url, dir string

	mu       sync.Mutex
	moves    []move
	requests []string
}

type object = map[string]any

func newModel(t *testing.T, dir string, moves ...move) *model {
	m := &model{dir: dir, moves: moves}
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

// asked returns the body of each request that took a move.
func (m *model) asked() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// heard returns the latest request, which holds the whole conversation.
func (m *model) heard() string {
	asked := m.asked()
	if len(asked) == 0 {
		return ""
	}
	return asked[len(asked)-1]
}

func (m *model) next(body []byte) (next move, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var request struct{ Tools []any }
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 {
		return say("{}"), "aside" // a title or a summary, which is no part of the conversation
	}
	m.requests = append(m.requests, string(body))
	next = move{Status: http.StatusBadRequest}
	if len(m.moves) > 0 {
		next = m.moves[0]
	}
	if next.Status == 0 {
		m.moves = m.moves[1:]
	}
	if next.Args == nil {
		next.Args = object{}
	}
	if next.Path != "" && !filepath.IsAbs(next.Path) {
		next.Path = filepath.Join(m.dir, next.Path)
	}
	return next, fmt.Sprint(len(m.requests))
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events func(move, string) []object
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		events = openAIEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = geminiEvents
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // a cut body is not JSON, and takes no move
	next, id := m.next(body)
	switch {
	case next.Hang:
		<-r.Context().Done()
	case next.Status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(next.Status)
		fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","code":%d,"message":"scripted refusal"}}`, next.Status)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(next, id) {
			if kind, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", kind)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Every answer uses the same tokens, so a turn's cost follows from its moves.
const inputTokens, outputTokens = 1000, 100

func anthropicEvents(m move, id string) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": m.Say}, "end_turn"
	if m.Path != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": "Write", "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(object{"file_path": m.Path, "content": m.Contents})}
		stop = "tool_use"
	} else if m.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": m.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(m.Args)}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": []any{},
			"usage": object{"input_tokens": inputTokens, "output_tokens": 0},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		{"type": "message_stop"},
	}
}

func openAIEvents(m move, id string) []object {
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": m.Say}}}
	if m.Path != "" {
		patch := "*** Begin Patch\n*** Add File: " + m.Path + "\n+" + m.Contents + "*** End Patch\n"
		item = object{
			"type": "function_call", "call_id": "call_" + id, "name": "exec_command",
			"arguments": encode(object{"cmd": "apply_patch <<'EOF'\n" + patch + "EOF\n"}),
		}
	} else if m.Tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + id, "name": m.Tool, "arguments": encode(m.Args)}
		if m.Namespace != "" {
			item["namespace"] = m.Namespace
		}
	}
	usage := object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + id, "usage": usage}},
	}
}

func geminiEvents(m move, _ string) []object {
	part := object{"text": m.Say}
	if m.Path != "" {
		part = object{"functionCall": object{"name": "write_file", "args": object{"file_path": m.Path, "content": m.Contents}}}
	} else if m.Tool != "" {
		part = object{"functionCall": object{"name": m.Tool, "args": m.Args}}
	}
	return []object{{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens,
		},
	}}
}
