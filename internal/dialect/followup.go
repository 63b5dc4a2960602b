package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file makes the request that answers a reply out of the runtime's sight.

// Hide returns a reply, which has the given calls, as history items that the provider will take back.
// Many refuse arguments that are not JSON, even if their own model wrote them.
func (r *Request) Hide(body rawjson.Value, calls []transcript.Call) string {
	return r.Dialect.History(rawjson.Lenient(Edited(body, func(p *rawjson.Patch) {
		for i, call := range calls {
			if !call.FreeText && !call.Written && !rawjson.Lenient(call.Arguments.String()).IsObject() {
				r.Dialect.SetArguments(p, &calls[i], "{}")
			}
		}
	})))
}

// FollowUp completes the body of a request that goes on from reply.
// Unstreamed asks for the answer in one piece, where the body decides that.
func (r *Request) FollowUp(body []byte, reply rawjson.Value, unstreamed bool) []byte {
	// Code that Anthropic has paused for a tool's result goes on only in its container.
	container := reply.Get("container").Get("id")
	// Gemini's token resumes a generation that the hidden turns have left behind.
	const token, snakeToken = "continuationToken", "continuation_token"
	if !container.IsString() && !unstreamed && !r.Root.Get(token).Or(r.Root.Get(snakeToken)).Exists() {
		return body
	}
	whole := rawjson.Lenient(string(body))
	p, root := rawjson.NewPatch(whole), inside(r.Dialect, whole)
	p.Drop(root, token, snakeToken)
	switch own := root.Get("container"); {
	case !container.IsString():
	case own.IsObject():
		p.Set(own, "id", container.Raw())
	default:
		p.Set(root, "container", container.Raw())
	}
	// Only Chat's servers are known to parse calls differently in a stream. Some others refuse not to stream.
	if unstreamed && root.Get("stream").True() && reply.Get("choices").Exists() {
		p.Set(root, "stream", "false")
		p.Drop(root, "stream_options")
	}
	return p.Bytes()
}

// DeclaresTools reports whether the request has tools, even if its reply may not call them.
func (r *Request) DeclaresTools() bool {
	return len(r.Tools) > 0 || r.Root.Get("tools").Or(r.Root.Get("functions")).Filled()
}
