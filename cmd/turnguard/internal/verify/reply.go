package verify

import (
	"errors"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

var eventData = regexp.MustCompile(`(?m)^data:`)

// replyIn reads a response body, a stream in any dialect's framing, or else the answer's text.
func replyIn(d dialect.Dialect, text string) (transcript.Reply, error) {
	body := rawjson.Lenient(text)
	if body.IsObject() {
		return wholeReply(d, body)
	}
	for _, d := range append([]dialect.Dialect{d}, dialects.All...) {
		if whole := assemble(d, text); said(d.Reply(whole)) {
			return wholeReply(d, whole)
		}
	}
	if body.IsArray() || eventData.MatchString(text) {
		return wholeReply(d, assemble(d, text))
	}
	return transcript.Reply{Text: text, Ending: transcript.Stopped}, nil
}

func said(reply transcript.Reply) bool { return reply.Text != "" || len(reply.Calls) > 0 }

// wholeReply reads a response body, or an assistant message.
func wholeReply(d dialect.Dialect, body rawjson.Value) (transcript.Reply, error) {
	// A history with no calls reads the same in two dialects, so the response may be in either.
	for _, d := range append([]dialect.Dialect{d}, dialects.All...) {
		if reply := d.Reply(body); said(reply) {
			if reply.Ending == transcript.Unfinished && !hasEnding(body) {
				reply.Ending = dialect.Ending(true, reply.Calls)
			}
			return reply, nil
		}
	}
	if content := body.Get("content"); content.IsString() {
		return transcript.Reply{Text: content.Str(), Ending: transcript.Stopped}, nil
	}
	if hasEnding(body) || body.Get("error").Exists() {
		return transcript.Reply{}, nil
	}
	return transcript.Reply{}, errors.New("the answer is neither text nor a response body of a known dialect")
}

// hasEnding reports whether a body says why it ended. One written by hand often does not.
func hasEnding(body rawjson.Value) bool {
	return body.Get("choices").First().Get("finish_reason").Or(body.Get("stop_reason")).Or(body.Get("status")).
		Or(body.Get("candidates").First().Get("finishReason")).Or(body.Get("promptFeedback")).
		Or(body.Get("stopReason")).Or(body.Get("done_reason")).Or(body.Get("response").Get("candidates")).Exists()
}

// assemble returns the unstreamed form of what d can read of a stream.
func assemble(d dialect.Dialect, text string) rawjson.Value {
	request := &dialect.Request{Dialect: d}
	request.Stream = true
	framing := d.ContentType(request)
	if eventData.MatchString(text) {
		framing = dialect.SSE{}.ContentType(request)
	}
	events, stream := d.Split(request, framing, strings.NewReader(text), len(text)+1), d.NewStream()
	if events == nil {
		return rawjson.Value{}
	}
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		stream.Add(event, rawjson.Lenient(event.Data))
	}
	return rawjson.Lenient(stream.Body())
}
