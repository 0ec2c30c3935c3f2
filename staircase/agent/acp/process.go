package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/agent/internal/child"
	"github.com/stairwell/stairwell/staircase/loop"
)

const (
	protocolVersion = 1
	authRequired    = -32000

	// greetingLimit keeps a program that does not speak the protocol from
	// being waited on for as long as an agent at work.
	greetingLimit = 2 * time.Minute
)

// A process is one running agent, which holds at most one session.
type process struct {
	dir     string
	session sdk.SessionId
	conn    *sdk.Connection
	stdin   *input
	kill    context.CancelFunc

	done            chan struct{} // guards the fields of this group until it is closed
	status          error
	stderr, garbled proc.Tail

	mu       sync.Mutex
	watchdog io.Writer
	client   *client // nil outside a prompt, when updates only replay history
}

func start(ctx context.Context, a *Agent, t loop.Turn) (*process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	p := &process{dir: t.Dir, kill: kill, done: make(chan struct{}), watchdog: io.Discard}
	incoming, forward := io.Pipe()
	lines := &child.Lines{Max: child.MaxEvent, Each: func(line []byte) { p.route(line, forward) }}
	cmd := child.Command(life, t, a.Env, "sh", "-c", a.Run)
	cmd.Stdout, cmd.Stderr = lines, &p.stderr
	untether := proc.Tether(cmd)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		untether()
		return nil, fmt.Errorf("cannot start the agent: %w", err)
	}
	p.stdin = &input{WriteCloser: stdin}
	p.conn = sdk.NewConnection(p.answerer(a.Allow), p.stdin, incoming)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-p.conn.Done()
		_ = incoming.Close() // a pipe closes without error, and frees a blocked route
	}()
	go func() {
		defer close(p.done)
		defer kill()
		exit, err := proc.Wait(life, cmd)
		untether()
		lines.Flush()
		_ = forward.Close()
		if p.status = err; err == nil {
			p.status = fmt.Errorf("the agent exited with status %d before it answered", exit)
		}
	}()
	return p, nil
}

// route takes updates out of the stream as they come, and forwards the rest.
// The SDK would queue them, and hang up on a burst such as a replayed history.
func (p *process) route(line []byte, forward io.Writer) {
	var message struct {
		JSONRPC string          `json:"jsonrpc"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}
	if json.Unmarshal(line, &message) != nil || message.JSONRPC == "" {
		p.garbled.Add(child.Quote(string(line)) + "\n")
		return
	}
	p.mu.Lock()
	_, _ = p.watchdog.Write(line) // it cannot fail
	var update sdk.SessionNotification
	isUpdate := message.Method == sdk.ClientMethodSessionUpdate
	if isUpdate && p.client != nil && json.Unmarshal(message.Params, &update) == nil && update.SessionId == p.session {
		p.client.update(update.Update)
	}
	p.mu.Unlock()
	if !isUpdate {
		fmt.Fprintf(forward, "%s\n", line)
	}
}

// answerer serves the agent's requests. We offer no files and no terminal.
func (p *process) answerer(allow []string) sdk.MethodHandler {
	return func(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		if method != sdk.ClientMethodSessionRequestPermission {
			return nil, sdk.NewMethodNotFound(method)
		}
		var request sdk.RequestPermissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.client == nil {
			return choose(nil), nil
		}
		return p.client.permit(request, allow), nil
	}
}

func (p *process) setListeners(watchdog io.Writer, c *client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchdog, p.client = watchdog, c
}

// turn runs one prompt. After an error the process has ended.
func (p *process) turn(ctx context.Context, t loop.Turn, watchdog io.Writer) (loop.Reply, error) {
	c := &client{turn: t, activity: child.NewActivity(t), calls: map[sdk.ToolCallId]*toolCall{}}
	defer c.activity.Close()
	// Ending the process, rather than only the request, also frees a write to
	// an agent that has stopped reading.
	spared := context.AfterFunc(ctx, p.kill)
	p.setListeners(watchdog, nil)
	err := p.open(ctx, t.Session)
	if err == nil {
		p.setListeners(watchdog, c)
		err = p.prompt(ctx, child.Prompt(t))
	}
	p.setListeners(io.Discard, nil)
	if !spared() {
		err = context.Cause(ctx)
	}
	reply := c.finish(string(p.session))
	if err == nil {
		return reply, nil
	}
	p.close()
	if _, refused := errors.AsType[*refusal](err); refused {
		if child.Busy(err.Error()) {
			err = &loop.TemporaryError{Err: err}
		}
		return reply, err
	}
	if errors.Is(err, errHungUp) && !errors.Is(p.status, context.Canceled) {
		err = p.status
	}
	return reply, child.Explain(err, &p.garbled, &p.stderr)
}

// open greets a new process, and starts or reopens the session.
func (p *process) open(ctx context.Context, session string) error {
	if p.session != "" {
		return nil
	}
	greeting, cancel := context.WithTimeoutCause(ctx, greetingLimit, errors.New("the agent did not answer the protocol's greeting"))
	defer cancel()
	hello, err := call[sdk.InitializeResponse](greeting, p, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: protocolVersion})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != protocolVersion {
		return fmt.Errorf("the agent speaks version %d of the protocol, not %d", hello.ProtocolVersion, protocolVersion)
	}
	if session != "" {
		return p.reopen(ctx, hello.AgentCapabilities, sdk.SessionId(session))
	}
	opened, err := call[sdk.NewSessionResponse](ctx, p, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: p.dir, McpServers: []sdk.McpServer{}})
	if err == nil && opened.SessionId == "" {
		return errors.New("the agent gave its session no id")
	}
	p.session = opened.SessionId
	return err
}

func (p *process) reopen(ctx context.Context, can sdk.AgentCapabilities, session sdk.SessionId) error {
	method := sdk.AgentMethodSessionResume
	if can.SessionCapabilities.Resume == nil {
		if !can.LoadSession {
			return fmt.Errorf("%w: the agent cannot reopen one", loop.ErrSessionLost)
		}
		method = sdk.AgentMethodSessionLoad
	}
	_, err := call[json.RawMessage](ctx, p, method, sdk.LoadSessionRequest{SessionId: session, Cwd: p.dir, McpServers: []sdk.McpServer{}})
	// Agents differ in the code that they give an unknown session.
	if refusal, ok := errors.AsType[*refusal](err); ok && refusal.Code != authRequired {
		return fmt.Errorf("%w: %w", loop.ErrSessionLost, err)
	}
	if err == nil {
		p.session = session
	}
	return err
}

func (p *process) prompt(ctx context.Context, prompt string) error {
	request := sdk.PromptRequest{SessionId: p.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}}
	answer, err := call[sdk.PromptResponse](ctx, p, sdk.AgentMethodSessionPrompt, request)
	if err == nil && answer.StopReason != sdk.StopReasonEndTurn {
		return fmt.Errorf("the agent stopped early, for the reason %q", answer.StopReason)
	}
	return err
}

// A refusal is an error that the agent sent.
type refusal struct {
	method string
	*sdk.RequestError
}

func (r *refusal) Error() string {
	hint := ""
	if r.Code == authRequired {
		hint = " (sign in with the agent's own command first)"
	}
	if r.Code > 0 { // not the protocol's own, so an HTTP status
		hint = fmt.Sprintf(" (code %d)", r.Code)
	}
	return r.method + ": " + child.Quote(strings.TrimSpace(r.Message+" "+string(r.Data))) + hint
}

// errHungUp stands in for an exit status that is not known yet.
var errHungUp = errors.New("the agent hung up")

// call tells apart the three failures that the SDK reports alike.
func call[T any](ctx context.Context, p *process, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](p.conn, ctx, method, params)
	sent, _ := errors.AsType[*sdk.RequestError](err)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case sent == nil || p.stdin.broken.Load() || strings.Contains(string(sent.Data), "peer disconnected"):
		return result, errHungUp
	}
	return result, &refusal{method, sent}
}

// An input is the agent's stdin. It remembers a write that failed.
type input struct {
	io.WriteCloser
	broken atomic.Bool
}

func (in *input) Write(p []byte) (int, error) {
	n, err := in.WriteCloser.Write(p)
	if err != nil {
		in.broken.Store(true)
	}
	return n, err
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// close lets the agent save its session and exit, and ends it if it will not.
func (p *process) close() {
	_ = p.stdin.Close() // it is closed already if the agent has exited
	select {
	case <-p.done:
	case <-time.After(proc.Grace):
		p.kill()
		<-p.done
	}
}
