package loop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase/event"
)

// ReadReply reads what a program in another language says of a turn: a JSON
// object with any of "text", "session", "cost_usd", "tokens" and "seconds". No
// input is a reply that says nothing. An unknown key is an error, since a
// misspelt cost would lift the limit on money.
func ReadReply(data []byte) (Reply, error) {
	var said struct {
		Text    string   `json:"text"`
		Session string   `json:"session"`
		CostUSD *float64 `json:"cost_usd"`
		Tokens  Tokens   `json:"tokens"`
		Seconds float64  `json:"seconds"`
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return Reply{}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&said)
	r := Reply{Text: said.Text, Session: said.Session, Tokens: said.Tokens, Seconds: said.Seconds}
	if r.CostKnown = said.CostUSD != nil; r.CostKnown {
		r.CostUSD = *said.CostUSD
	}
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case mistyped && wrong.Field == "":
		err = errors.New("it is a JSON " + wrong.Value)
	case mistyped:
		err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	case err != nil:
	case decoder.InputOffset() < int64(len(data)):
		err = errors.New("more follows the object")
	case r.CostUSD < 0 || r.Seconds < 0 || r.Tokens.Input < 0 || r.Tokens.Output < 0:
		err = errors.New("a number is negative")
	default:
		return r, nil
	}
	return Reply{}, fmt.Errorf("a reply is a JSON object with any of text, session, cost_usd, tokens and seconds: %w", err)
}

// GaveUp says why the agent gave the task up, or returns "" if it did not. It
// reads the reply's last line, which agents often set in bold or as code.
func (r Reply) GaveUp() string {
	reply := strings.TrimSpace(r.Text)
	line := strings.Trim(reply[strings.LastIndexByte(reply, '\n')+1:], " \t*`")
	why, ok := strings.CutPrefix(line, "BLOCKED:")
	if !ok {
		return ""
	}
	return "the agent gave up: " + cmp.Or(text.Head(text.Line(strings.TrimLeft(why, "*`")), 1000), "it gave no reason")
}

// duration is Seconds, bounded so that no sum of turns overflows.
func (r Reply) duration() time.Duration {
	const year = 365 * 24 * 3600
	return time.Duration(min(max(r.Seconds, 0), year) * float64(time.Second))
}

// ended describes the turn that gave the reply. It leaves out the error's text,
// which has not been masked.
func (r Reply) ended(attempt int, err error) event.Event {
	status := "ok"
	if _, temporary := errors.AsType[*TemporaryError](err); temporary {
		status = "temporary"
	} else if err != nil {
		status = "error"
	}
	return event.Event{
		Kind: event.TurnEnded, Attempt: attempt, Status: status, Session: r.Session,
		Seconds: r.Seconds, CostUSD: r.CostUSD, Tokens: r.Tokens,
	}
}
