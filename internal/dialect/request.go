package dialect

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// maxItems bounds a history. A turn takes sixty times the memory of the "{}" that can stand for it.
const maxItems = 50_000

// Reasons for which Read refuses valid JSON.
var (
	ErrNoHistory     = errors.New("the body has no history")
	ErrForeign       = errors.New("the body is in a form that no dialect reads")
	ErrLongHistory   = fmt.Errorf("the history has more than %d items", maxItems)
	ErrDuplicateKeys = errors.New("the body repeats a key that a guard reads")
)

// Request is an indexed request body.
type Request struct {
	transcript.Transcript
	Dialect Dialect
	// Root is the body or, where that is an envelope, the request inside it.
	Root rawjson.Value
	// Query is the URL's, in which some dialects choose how a stream is framed.
	Query string
	// Header looks up one of the runtime's headers. It is nil for a request that is read alone.
	Header func(name string) string
	// AwaitsBlock is set where a block could be recovered from, so that text which may be a guardrail's own is worth holding.
	AwaitsBlock bool
	// Foreign is set for a body of another vendor's, on a path that several share.
	Foreign bool
	// History is the list of turns, or a string where a dialect takes one as the user's turn.
	History rawjson.Value
	// UserItem is set where History is only the parts of the user's turn. It returns that turn as an item.
	UserItem func() string
	// Alternatives is set when several replies are asked for.
	Alternatives bool
	// Session is the runtime's own id for the conversation, if the body has one.
	Session string

	// Opaque is set when the provider keeps state that no guard can follow.
	Opaque bool
	// Kept is set when the provider will keep the reply.
	Kept bool
	// Previous is the kept reply that the request continues.
	Previous string
	// Thread names a history that the provider keeps, and to which it adds each request and reply as they are.
	Thread string
	// Refers is set when the history holds references to kept items, and
	// RefersToOwn when it holds the id of one of turnguard's making.
	Refers, RefersToOwn bool
	// Stranded is set when the history holds reasoning whose call turnguard has replaced.
	Stranded bool
}

// Read indexes body, which must not change while the Request is in use.
func Read(d Dialect, body []byte) (*Request, error) {
	root, err := rawjson.ParseBytes(body)
	if err != nil {
		return nil, err
	}
	return read(d, root)
}

func read(d Dialect, root rawjson.Value) (*Request, error) {
	r := &Request{Dialect: d, Root: inside(d, root)}
	r.Form = form{d, r}
	d.Read(r)
	if r.Foreign {
		return nil, ErrForeign
	}
	if r.History.Len() > maxItems {
		return nil, ErrLongHistory
	}
	if !r.History.IsArray() && len(r.Turns) == 0 && r.Previous == "" {
		return nil, ErrNoHistory
	}
	if root.Ambiguous() {
		return nil, ErrDuplicateKeys
	}
	r.Pair()
	return r, nil
}

// inside returns the request in a body.
func inside(d Dialect, body rawjson.Value) rawjson.Value {
	if envelope := d.Layout().Envelope; envelope != "" {
		return body.Get(envelope)
	}
	return body
}

// Patch starts a patch whose result is the whole body.
func (r *Request) Patch() *rawjson.Patch { return rawjson.NewPatch(r.Root.Root()) }

// Become makes r the request that was read from an edited copy of its body. What came from outside the body stays.
func (r *Request) Become(edited *Request) {
	edited.Model, edited.Stream, edited.Query, edited.Header = r.Model, r.Stream, r.Query, r.Header
	*r = *edited
	r.Form = form{r.Dialect, r}
}

// Rewrite returns the body with edits applied, and every other byte as it was.
func (r *Request) Rewrite(edits transcript.Edits) []byte {
	p, written := r.Patch(), passages{}
	r.repair(p, written, edits)
	replaced := map[int]bool{}
	for _, splice := range edits.Splices {
		replaced[splice.Before] = r.splice(p, splice, edits.Turns[splice.Before])
	}
	for i, change := range edits.Turns {
		if !replaced[i] {
			r.change(p, written, &r.Turns[i], change)
		}
	}
	for result := range r.Results(0) {
		if notice, ok := edits.Notices[result]; ok {
			r.setAside(p, written, result, notice)
		}
	}
	written.apply(p)
	r.addStandIns(p, edits)
	cutCopies(p, edits.Cuts)
	if len(edits.Offer) > 0 {
		r.Dialect.Narrow(p, r, edits.Offer)
	}
	return r.ApplyRules(p.Bytes(), edits.Repairs)
}

// Surround adds history items before and after the request's own.
func (r *Request) Surround(p *rawjson.Patch, before, after []string) {
	if own, loose := r.looseHistory(); loose {
		p.Set(r.Root, "input", rawjson.Array(slices.Concat(before, own, after)...))
		return
	}
	if first := r.History.First(); first.Exists() {
		p.Insert(first, before...)
	} else {
		p.Append(r.History, before...)
	}
	p.Append(r.History, after...)
}

// looseHistory returns the items that a history stands for, if it is no list of them.
func (r *Request) looseHistory() (items []string, loose bool) {
	switch {
	case r.History.IsString():
		return []string{r.UserTurn(r.History.Str())}, true
	case r.UserItem != nil:
		return []string{r.UserItem()}, true
	}
	return nil, !r.History.Exists()
}

// With returns the body with items in place of its history.
func (r *Request) With(items []string) []byte {
	p := r.Patch()
	p.Replace(r.History, rawjson.Array(items...))
	return p.Bytes()
}

// Reply reads a whole reply to r.
func (r *Request) Reply(body rawjson.Value) transcript.Reply {
	reply := r.Dialect.Reply(body)
	hosts := r.Dialect.Traits().Hosts
	if hosts == nil {
		return reply
	}
	reply.Calls = slices.DeleteFunc(reply.Calls, func(call transcript.Call) bool {
		if call.Hosted = hosts(r, call.Source); call.Hosted {
			reply.Hosted = append(reply.Hosted, call)
		}
		return call.Hosted
	})
	reply.Ending = Ending(reply.Ending != transcript.Unfinished, reply.Calls)
	return reply
}

// EndUser returns the application's own id for its user, if the body has one.
func (r *Request) EndUser() string {
	return r.Root.Get("safety_identifier").Or(r.Root.Get("user")).Or(r.Root.Get("metadata").Get("user_id")).Str()
}

// Context yields the members of the body that say whose conversation it is, or what the model
// knows beside the history. It leaves out the settings that a runtime may change with each step.
func (r *Request) Context() iter.Seq2[string, rawjson.Value] {
	return func(yield func(string, rawjson.Value) bool) {
		for name, v := range r.Root.Members() {
			if v != r.History && !stepSetting.MatchString(name) && !yield(name, v) {
				return
			}
		}
	}
}

var stepSetting = regexp.MustCompile(`(?i)^(stream|tool|function|max_|parallel_tool|temperature|top_|seed|(generation|inference)_?config)`)
