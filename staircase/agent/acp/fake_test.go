package acp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/agent/agenttest"
)

type object = map[string]any

// A fake is an agent that this test binary acts out in a child process.
type fake struct {
	Steps   []agenttest.Step
	Hello   object         // what it answers to initialize
	Refuse  map[string]int // error codes, by method
	Ask     []object       // tool calls that it asks permission for, and then says the answers
	Stop    string         // its stop reason
	History int            // how many updates it replays when it loads a session
	Log     string         // the file where it notes each prompt

	in *json.Decoder
}

const fakeVar = "FAKE_ACP_AGENT"

func TestMain(m *testing.M) {
	if script := os.Getenv(fakeVar); script != "" {
		f := &fake{in: json.NewDecoder(os.Stdin)}
		must(json.Unmarshal([]byte(script), f))
		f.serve()
		return
	}
	m.Run()
}

func (f fake) agent(t *testing.T) *acp.Agent {
	script, err := json.Marshal(f)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	a := &acp.Agent{Run: text.ShellQuote(self), Env: []string{fakeVar + "=" + string(script), "GORACE=atexit_sleep_ms=0"}}
	t.Cleanup(a.Close)
	return a
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func send(message object) {
	message["jsonrpc"] = "2.0"
	must(json.NewEncoder(os.Stdout).Encode(message))
}

func update(u object) {
	send(object{"method": "session/update", "params": object{"sessionId": "s1", "update": u}})
}

func chunk(s string) {
	update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": s}})
}

func (f *fake) serve() {
	fmt.Println("A banner, which is not JSON")
	heard := ""
	for turns := 0; ; {
		var request struct {
			ID     any
			Method string
			Params struct{ Prompt []struct{ Text string } }
		}
		if f.in.Decode(&request) != nil {
			return
		}
		answer := object{"id": request.ID, "result": object{"sessionId": "s1"}}
		switch {
		case f.Refuse[request.Method] != 0:
			answer = object{"id": request.ID, "error": object{"code": f.Refuse[request.Method], "message": "no"}}
		case request.Method == "initialize":
			if answer["result"] = f.Hello; f.Hello == nil {
				answer["result"] = object{"protocolVersion": 1}
			}
		case request.Method == "session/load":
			for range f.History {
				chunk("history ")
			}
		case request.Method == "session/prompt":
			if heard += request.Params.Prompt[0].Text; f.Log != "" {
				must(os.WriteFile(f.Log, []byte(heard), 0o600))
			}
			turns++
			answer = f.act(turns)
			answer["id"] = request.ID
		}
		send(answer)
	}
}

func (f *fake) act(turn int) object {
	step := agenttest.Step{}
	if turn <= len(f.Steps) {
		step = f.Steps[turn-1]
	}
	if step.File != "" {
		chunk("I will write it.")
		update(object{"sessionUpdate": "tool_call", "toolCallId": "w", "title": "Write " + step.File, "kind": "edit"})
		must(os.WriteFile(step.File, []byte(step.Contents), 0o600))
	}
	for _, call := range f.Ask {
		step.Say += f.ask(call)
	}
	if step.Hang {
		time.Sleep(time.Hour)
	}
	if step.Fail != "" {
		return object{"error": object{"code": -32603, "message": "Internal error", "data": object{"details": step.Fail}}}
	}
	for _, r := range step.Say {
		chunk(string(r))
	}
	update(object{"sessionUpdate": "usage_update", "size": 9, "used": 1, "cost": object{"amount": 0.25 * float64(turn), "currency": "USD"}})
	if f.Stop == "" {
		f.Stop = "end_turn"
	}
	return object{"result": object{"stopReason": f.Stop}}
}

// ask announces a call, and names only its id when it asks, as agents may.
func (f *fake) ask(call object) string {
	call["sessionUpdate"], call["toolCallId"], call["title"] = "tool_call", "c", "a call"
	update(call)
	var options []object
	for _, kind := range []string{"allow_always", "allow_once", "reject_always", "reject_once"} {
		options = append(options, object{"optionId": kind, "name": kind, "kind": kind})
	}
	params := object{"sessionId": "s1", "toolCall": object{"toolCallId": "c"}, "options": options}
	send(object{"id": 100, "method": "session/request_permission", "params": params})
	var answer struct {
		Result struct{ Outcome struct{ OptionID string } }
	}
	must(f.in.Decode(&answer))
	return answer.Result.Outcome.OptionID
}
