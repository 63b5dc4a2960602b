// Package reply reads an upstream response as far as the guards need it, holds
// back what they may change, changes it, and writes it out. It decides nothing.
package reply

import (
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Reply is an upstream response, or one of turnguard's making, as far as it has been read.
type Reply struct {
	Status int
	Header http.Header

	// Body and Reply are set once the reply is Whole, if it could be read.
	Body rawjson.Value
	transcript.Reply
	// Continues is the id of the provider's reply that this one stands for, or "" if the provider has none.
	Continues string
	Block     block.Verdict
	// Lost is set when the guards could not read the reply.
	Lost *Loss

	reader *Reader
	// reading is nil unless the request has a Form that has changed what the guards see.
	reading *reading
	// doubt is set once a part of the reply is such that runtimes might read another call in it.
	doubt bool
	// wire is an unstreamed body as it came. If rest is set, that follows it.
	wire   []byte
	rest   io.Reader
	stream *stream
}

// Loss says why a reply could not be read.
type Loss struct {
	Reason audit.Reason
	Detail string
}

// OK reports whether the status is a success.
func (r *Reply) OK() bool { return r.Status/100 == 2 }

// Whole reports whether all that will be read of the reply has been.
func (r *Reply) Whole() bool { return r.stream == nil || r.stream.ended }

// Streams reports whether the reply is a stream of events.
func (r *Reply) Streams() bool { return r.stream != nil }

// Begun reports whether some of the reply has gone to the runtime, so that only its end can change.
func (r *Reply) Begun() bool { return r.stream != nil && r.stream.begun }

// Broken reports whether the reply is an error, or a stream that did not reach its end.
func (r *Reply) Broken() bool {
	if r.stream != nil {
		return r.stream.broken
	}
	return !r.OK() || !r.Body.Exists() || carriesError(r.Body)
}

// Passed reports whether the request got through to the model.
func (r *Reply) Passed() bool {
	if !r.OK() || r.Block.Action != "" {
		return false
	}
	if r.stream != nil {
		return r.stream.spoke || r.Text != "" || r.Ending != transcript.Unfinished
	}
	return !r.Broken()
}

// Refusal returns what upstream said, if it did not let the request through or has blocked the reply.
func (r *Reply) Refusal() *guard.Refusal {
	if r.Block.Action == "" && (r.Passed() || r.Lost != nil || !r.Broken()) {
		return nil
	}
	return r.said()
}

// Failure returns what upstream said, if the reply is Broken.
func (r *Reply) Failure() *guard.Refusal {
	if !r.Broken() {
		return nil
	}
	return r.said()
}

func (r *Reply) said() *guard.Refusal {
	refusal := &guard.Refusal{Status: r.Status, Body: cmp.Or(r.Body.Raw(), string(r.wire)), Block: r.Block}
	if r.stream != nil {
		refusal.Body = cmp.Or(r.stream.failure, refusal.Body)
	}
	return refusal
}

// RefusesCaller reports whether upstream has refused the credential, and not the content.
func (r *Reply) RefusesCaller() bool {
	return r.Block.Action == "" && (r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden ||
		r.Status == http.StatusBadRequest && strings.Contains(r.Body.Raw(), "API_KEY_INVALID"))
}

func carriesError(body rawjson.Value) bool {
	return body.Get("error").Exists() || body.Get("status").Str() == "failed"
}
