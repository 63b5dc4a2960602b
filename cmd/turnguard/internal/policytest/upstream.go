package policytest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/trip"
)

const defaultBlock = `{"error":{"message":"The prompt was filtered.",` +
	`"type":"invalid_request_error","code":"content_filter"}}`

// upstream is the provider of one test.
type upstream struct {
	wire      player.Wire
	guardrail guardrail

	mu     sync.Mutex
	script Script
	// made holds the calls of the script's last reply that had any.
	made []call
	ids  int
	// sent is the last request but for probes. overrun is set if the script had no reply for one.
	sent    string
	overrun bool
}

// RoundTrip answers a call. Probes run concurrently, so they never take a reply from the script.
func (u *upstream) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	probe := trip.CallOf(req.Context()).Purpose == trip.Probe
	if !probe {
		u.sent = string(body)
	}
	switch {
	case slices.ContainsFunc(u.guardrail.Words, func(word string) bool { return holds(gjson.ParseBytes(body), word) }):
		return respond(cmp.Or(u.guardrail.Status, http.StatusBadRequest), cmp.Or(u.guardrail.Body.text, defaultBlock)), nil
	case probe:
		return respond(http.StatusOK, u.wire.Reply(player.Turn{Text: "OK"})), nil
	case len(u.script) == 0 || u.script[0].User != "":
		u.overrun = true
		return nil, errors.New("the test has no more upstream replies")
	}
	next := u.script[0]
	u.script = u.script[1:]
	if next.Error != "" {
		body := `{"error":{"type":"invalid_request_error","message":` + rawjson.Quote(next.Error) + `}}`
		return respond(cmp.Or(next.Status, http.StatusBadRequest), body), nil
	}
	said := u.number(next.turn)
	if len(said.Calls) > 0 {
		u.made = next.calls()
	}
	return respond(cmp.Or(next.Status, http.StatusOK), cmp.Or(next.Body.text, u.wire.Reply(said))), nil
}

// number gives each of t's calls an id of its own.
func (u *upstream) number(t turn) player.Turn {
	numbered := player.Turn{User: t.User, Text: t.Assistant}
	for _, c := range t.calls() {
		u.ids++
		numbered.Calls = append(numbered.Calls, player.Call{
			ID: fmt.Sprintf("call_policytest_%08d", u.ids), Tool: c.Tool, Arguments: c.arguments(), Result: c.Result.text,
			LostCall: c.Lost == theCall, LostResult: c.Lost == theResult,
		})
	}
	return numbered
}

// run gives calls the results that the script has for them, and reports whether
// it has all. It goes by tool and arguments, since a guard may change an id, or withhold a call.
func (u *upstream) run(calls []player.Call) bool {
	for i, c := range calls {
		sameTool := func(made call) bool { return made.Tool == c.Tool }
		at := slices.IndexFunc(u.made, func(made call) bool { return sameTool(made) && made.arguments() == c.Arguments })
		if at < 0 {
			at = slices.IndexFunc(u.made, sameTool)
		}
		if at < 0 || !u.made[at].Result.set {
			return false
		}
		calls[i].Result = u.made[at].Result.text
		u.made = slices.Delete(u.made, at, at+1)
	}
	return true
}

// nextWords takes the user's next message from the script, if that comes next.
func (u *upstream) nextWords() string {
	if len(u.script) == 0 || u.script[0].User == "" {
		return ""
	}
	words := u.script[0].User
	u.script = u.script[1:]
	return words
}

func respond(status int, body string) *http.Response {
	return &http.Response{
		StatusCode:    status,
		Header:        http.Header{"Content-Type": {"application/json"}},
		ContentLength: int64(len(body)),
		Body:          io.NopCloser(strings.NewReader(body)),
	}
}

// holds reports whether any string in a JSON value holds text.
func holds(v gjson.Result, text string) (found bool) {
	if v.Type != gjson.JSON {
		return strings.Contains(v.Str, text)
	}
	v.ForEach(func(_, inner gjson.Result) bool {
		found = holds(inner, text)
		return !found
	})
	return found
}
