package verify

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// stopTurn is a history and the reply to it.
type stopTurn struct {
	history *transcript.Transcript
	header  func(name string) string
	reply   transcript.Reply
}

func readStopTurn(data []byte) (stopTurn, error) {
	record, err := rawjson.ParseBytes(data)
	if err != nil {
		return stopTurn{}, err
	}
	if record.Get("version").Exists() && record.Get("request").Get("body").Exists() {
		return recordedTurn(data)
	}
	body := unquoted(record.Get("request").Or(record))
	d, history, err := readHistory(record.Get("path").Str(), body)
	if err = cmp.Or(err, checkRoles(body)); err != nil {
		return stopTurn{}, err
	}
	turn := stopTurn{history: history, header: noHeader}
	switch answer := record.Get("answer").Or(record.Get("response")); {
	case record.Get("status").Int() >= http.StatusBadRequest:
		// A recorded failure has no answer to judge.
	case record.Get("answer").IsString():
		turn.reply = transcript.Reply{Text: answer.Str(), Ending: transcript.Stopped}
	case answer.IsString():
		turn.reply, err = replyIn(d, answer.Str())
	case answer.Exists():
		turn.reply, err = wholeReply(d, answer)
	default:
		turn.reply, err = takeAnswer(history)
	}
	return turn, err
}

// recordedTurn reads a line of turnguard's own recording.
func recordedTurn(data []byte) (stopTurn, error) {
	var e recording.Exchange
	if err := json.Unmarshal(data, &e); err != nil {
		return stopTurn{}, fmt.Errorf("not a line of a recording: %w", err)
	}
	if e.Version > recording.Version {
		return stopTurn{}, fmt.Errorf("recording version %d is newer than %d", e.Version, recording.Version)
	}
	turn := stopTurn{header: func(name string) string { return e.Request.Header[strings.ToLower(name)] }}
	reply := e.Response
	// The model's own words are judged, not a notice that stood in their place.
	if len(e.Calls) == 1 && !slices.Contains(e.Actions, audit.ActionRestored) || len(e.Calls) > 0 && reply == nil {
		reply = &e.Calls[0].Reply
	}
	if reply == nil || reply.Status != http.StatusOK || reply.Cut {
		return turn, nil
	}
	d, history, err := readHistory(e.Request.Path, rawjson.Lenient(string(e.Request.Body)))
	if errors.Is(err, errNoConversation) {
		return turn, nil // such as a request for embeddings
	}
	if err != nil {
		return turn, err
	}
	turn.history = history
	turn.reply, err = replyIn(d, string(reply.Body))
	return turn, err
}

var errNoConversation = errors.New(
	`not a conversation: expected an object with "messages", "input" or "contents", or with a "request" that has one`)

func readHistory(path string, body rawjson.Value) (dialect.Dialect, *transcript.Transcript, error) {
	d := dialectOf(path, body)
	if d == nil {
		return nil, nil, errNoConversation
	}
	request, err := dialect.Read(d, []byte(body.Raw()))
	if err != nil {
		return nil, nil, err
	}
	return d, &request.Transcript, nil
}

// unquoted returns the JSON in a string, as recordings hold bodies; any other value is itself.
func unquoted(v rawjson.Value) rawjson.Value {
	if v.IsString() {
		return rawjson.Lenient(v.Str())
	}
	return v
}

func dialectOf(path string, body rawjson.Value) dialect.Dialect {
	path, _, _ = strings.Cut(path, "?")
	if d, _ := dialects.ForPath(path); d != nil {
		return d
	}
	if !body.Get("messages").Or(body.Get("input")).Or(body.Get("contents")).Or(body.Get("request").Get("contents")).Exists() {
		return nil
	}
	// Several dialects share each of those keys, so take the first that makes most of the body.
	best, most := dialects.All[0], -1
	for _, d := range dialects.All {
		if request, err := dialect.Read(d, []byte(body.Raw())); err == nil && understood(&request.Transcript) > most {
			best, most = d, understood(&request.Transcript)
		}
	}
	return best
}

// understood counts what a dialect has found in a request.
func understood(t *transcript.Transcript) (n int) {
	for _, tool := range t.Tools {
		if tool != "" {
			n++
		}
	}
	for _, turn := range t.Turns {
		if n += len(turn.Calls); !transcript.Blank(turn.Text.String()) {
			n++
		}
		for _, result := range turn.Results {
			if result.Call != nil {
				n++
			}
		}
	}
	return n
}

// checkRoles refuses what a provider would, and a dialect would silently take for the system's words.
func checkRoles(body rawjson.Value) error {
	for message := range body.Get("messages").Items() {
		if role := message.Get("role").Str(); !slices.Contains(roles, role) {
			return fmt.Errorf("a message has the role %.40q; expected one of %s", role, strings.Join(roles, ", "))
		}
	}
	return nil
}

var roles = []string{"user", "assistant", "tool", "function", "system", "developer"}

// takeAnswer removes the last assistant turn, and what follows it, from t.
func takeAnswer(t *transcript.Transcript) (transcript.Reply, error) {
	for i, turn := range slices.Backward(t.Turns) {
		if turn.Role != transcript.Assistant {
			continue
		}
		reply := transcript.Reply{Text: turn.Text.String()}
		for _, call := range turn.Calls {
			if call.Hosted {
				reply.Hosted = append(reply.Hosted, call)
			} else {
				reply.Calls = append(reply.Calls, call)
			}
		}
		if len(reply.Calls) > 0 && i < len(t.Turns)-1 {
			break
		}
		reply.Ending = dialect.Ending(true, reply.Calls)
		t.Turns = t.Turns[:i]
		return reply, nil
	}
	return transcript.Reply{}, errors.New(
		`no answer: end the history with an assistant message, or add "answer" or "response"`)
}
