// Package dialect says what a provider's wire format must do to be guarded, and
// holds what the formats share. A dialect reads and patches JSON; it decides nothing.
package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect is one wire format. Strings that hold JSON are raw JSON.
type Dialect interface {
	Name() string
	// Endpoint reports whether path is one of the dialect's.
	Endpoint(path string) (Endpoint, bool)
	Traits() Traits
	Requests
	Probes
	Repairs
	Replies
	Streams
}

// Endpoint is what a path says about its request.
type Endpoint struct {
	// Ancillary is set for token counting and compaction, which get the stored edits and no guard.
	Ancillary bool
	// Compacts is set for compaction, which is also mended if it is refused.
	Compacts bool
	// Model and Stream are set where the path holds them, not the body.
	Model  string
	Stream bool
}

// Requests reads and edits what a runtime sends.
type Requests interface {
	// Read fills in r from r.Root.
	Read(r *Request)
	// Turns reads a list of history items.
	Turns(history rawjson.Value) []transcript.Turn
	// Result returns a result that says that call failed, in the form of a Result's Source.
	Result(call *transcript.Call, text string) string
	// SetID gives a call or a result, by its Source, another call id; or none, if id is "".
	SetID(p *rawjson.Patch, source rawjson.Value, id string)
	SetAside(p *rawjson.Patch, r *Request, result *transcript.Result, notice string)
	Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change)
	// Narrow offers the model only tools, as far as the dialect allows.
	Narrow(p *rawjson.Patch, r *Request, tools []string)
}

// Replies reads and writes whole replies, in their unstreamed form.
type Replies interface {
	Reply(body rawjson.Value) transcript.Reply
	// History returns a reply as an array of history items, reasoning included.
	History(body rawjson.Value) string
	Amend(p *rawjson.Patch, body rawjson.Value, a Amendment)
	// SetArguments gives one of a reply's calls other arguments, which are a JSON object.
	SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string)
	Compose(a Answer) string
	// NewCall returns a call of turnguard's making, in the form of a Call's Source.
	NewCall(tool, arguments string) string
	Error(status int, message string) string
}

// Amendment is a change to a reply. Calls keep their reasoning.
type Amendment struct {
	DropText bool
	// DropCalls holds the Source of each call to leave out.
	DropCalls []rawjson.Value
	// Text is added to what is left of the reply's text.
	Text string
	// AddCalls holds the Source of calls, of this reply or another, to put last.
	AddCalls []rawjson.Value
	// ID, if set, is the id of a kept reply that the amended one stands for.
	ID string
}

// Answer is a stop turn of turnguard's making.
type Answer struct {
	// ID, if set, is that of the upstream reply which the answer replaces.
	ID    string
	Model string
	Text  string
	// From, if present, is a reply whose text, citations and media stand in place of Text.
	From  rawjson.Value
	Usage transcript.Usage
	// Request is the body that it answers, and Like the reply that it replaces. Either may be absent.
	Request, Like rawjson.Value
}

// Keeper is a Dialect whose provider keeps replies, so that a runtime can send
// ids in place of history. Items are keyed by their ids.
type Keeper interface {
	// Items returns what a later request may need to know of a reply's items.
	Items(body rawjson.Value) map[string]string
	// Recall reads r's history again, now knowing the items it refers to.
	Recall(r *Request, items map[string]string)
	// Inline replaces references to items of turnguard's making, which the provider never saw,
	// and drops the reasoning that those have Stranded.
	Inline(p *rawjson.Patch, r *Request, items map[string]string)
	// Redirect makes r continue the reply previous, or none, with history in front of its own.
	Redirect(p *rawjson.Patch, r *Request, previous, history string)
}
