package fake

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const skipSignature = "skip_thought_signature_validator"

var thoughtSignature = base64.StdEncoding.EncodeToString([]byte("signed by the model"))

type gemini struct {
	id      string
	omitIDs bool
	// unsigned is set when a turn since the user last spoke has a first call with no signature.
	unsigned bool
}

func (g *gemini) read(r *Request, body gjson.Result) error {
	model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	r.Model, r.Stream = model, method == "streamGenerateContent"
	r.MaxTokens = int(body.Get("generationConfig.maxOutputTokens").Int())
	r.System, _ = textOf(body.Get("systemInstruction.parts"))
	r.Tools = stringsAt(body, "tools.#.functionDeclarations.#.name|@flatten")
	r.Chosen = stringsAt(body, "toolConfig.functionCallingConfig.allowedFunctionNames")
	if body.Get("stream").Exists() {
		return errors.New(`unknown name "stream"`)
	}
	contents := body.Get("contents").Array()
	previous := Assistant
	for i, content := range contents {
		role := User
		if content.Get("role").Str == "model" {
			role = Assistant
		}
		// Gemini CLI and Google's ADK send several texts of one role in a row, and the API takes that.
		joins := i > 0 && !strings.Contains(contents[i-1].Raw+content.Raw, `"functionCall"`) &&
			!strings.Contains(content.Raw, `"functionResponse"`)
		if role == previous && !joins {
			return fmt.Errorf("contents[%d]: roles must alternate, starting with user", i)
		}
		previous = role
		if !content.Get("parts.0").Exists() {
			return fmt.Errorf("contents[%d]: parts must not be empty", i)
		}
		for j, part := range content.Get("parts").Array() {
			if err := g.readPart(r, role, part); err != nil {
				return fmt.Errorf("contents[%d].parts[%d]: %w", i, j, err)
			}
		}
	}
	switch {
	case r.housekeeping():
	case previous != User:
		return errors.New("contents must end with a user turn")
	case g.unsigned:
		return errors.New("function call is missing a thought_signature")
	}
	return nil
}

func (g *gemini) readPart(r *Request, role Role, part gjson.Result) error {
	signature := part.Get("thoughtSignature").Str
	if signature != "" && signature != thoughtSignature && signature != skipSignature {
		return errors.New("corrupted thought signature")
	}
	call, result, text := part.Get("functionCall"), part.Get("functionResponse"), part.Get("text")
	switch {
	case call.Exists():
		args := cmp.Or(call.Get("args").Raw, "{}")
		if args[0] != '{' {
			return errors.New("args must be an object")
		}
		t := r.turn(role)
		g.unsigned = g.unsigned || len(t.Calls) == 0 && signature == ""
		t.Calls = append(t.Calls, Call{call.Get("id").Str, call.Get("name").Str, canonical(args)})
	case result.Exists():
		response := result.Get("response")
		if !response.IsObject() {
			return errors.New("response must be an object")
		}
		// A lone string member, such as "output", is only a wrapper.
		content := canonical(response.Raw)
		if members := response.Get("@values").Array(); len(members) == 1 && members[0].Type == gjson.String {
			content = members[0].Str
		}
		r.addResult(Result{result.Get("id").Str, result.Get("name").Str, content})
	case part.Get("thought").Bool():
		r.turn(role).Thinking += text.Str
	case text.Str != "":
		g.unsigned = g.unsigned && role != User
		r.turn(role).Text += text.Str
	case text.Exists() && signature == "":
		return errors.New("text must not be empty")
	case !text.Exists():
		t := r.turn(role)
		t.Other = append(t.Other, part.Get("@keys.0").Str)
	}
	return nil
}

func (g *gemini) render(r *Request, reply Reply) (raw, []event) {
	if r.housekeeping() {
		return jsonf(`{"totalTokens":%s}`, reply.InputTokens), nil
	}
	response := func(parts ...raw) raw {
		return jsonf(`{"candidates":[{"content":{"role":"model","parts":%s},"index":0}],"usageMetadata":{"promptTokenCount":%s,"candidatesTokenCount":%s,"totalTokenCount":%s},"modelVersion":%s,"responseId":%s}`,
			append([]raw{}, parts...), reply.InputTokens, outputTokens, reply.InputTokens+outputTokens, r.Model, g.id)
	}
	finished := func(response raw) raw {
		response, _ = sjson.SetBytes(response, "candidates.0.finishReason", map[Stop]string{Finished: "STOP", CutOff: "MAX_TOKENS", Refused: "SAFETY"}[reply.Stop])
		return response
	}
	var parts []raw
	var events []event
	for _, text := range []struct{ format, text string }{{`{"text":%s,"thought":true}`, reply.Thinking}, {`{"text":%s}`, reply.Text}} {
		if text.text != "" {
			parts = append(parts, jsonf(text.format, text.text))
		}
		for _, part := range each(text.format, text.text) {
			events = append(events, event{stage: Content, data: response(part)})
		}
	}
	for i, call := range reply.Calls {
		part := jsonf(`{"functionCall":{"name":%s,"args":%s}}`, call.Name, raw(call.Args))
		if !g.omitIDs {
			part, _ = sjson.SetBytes(part, "functionCall.id", call.ID)
		}
		if i == 0 {
			part, _ = sjson.SetBytes(part, "thoughtSignature", thoughtSignature)
		}
		parts, events = append(parts, part), append(events, event{stage: Calling, data: response(part)})
	}
	// The finish reason shares a chunk with the last of the text, but follows calls.
	if len(events) == 0 || len(reply.Calls) > 0 {
		events = append(events, event{data: response()})
	}
	last := &events[len(events)-1]
	last.stage, last.data = Closing, finished(last.data)
	return finished(response(parts...)), events
}

func (*gemini) failure(f *Failure, _ int) (raw, event) {
	body := jsonf(`{"error":{"code":%s,"message":%s,"status":%s}}`, f.Status, f.Message, cmp.Or(f.Code, "INVALID_ARGUMENT"))
	return body, event{data: body}
}

func (*gemini) block() *Failure {
	return &Failure{At: Opening, Status: http.StatusOK, Body: `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"},"usageMetadata":{"promptTokenCount":20,"totalTokenCount":20}}`}
}
