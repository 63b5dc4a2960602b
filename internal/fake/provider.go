// Package fake is a model provider for tests and the demo. It speaks Chat
// Completions, Messages, Responses, Gemini, Interactions, Converse and Ollama, and the
// envelopes of Bedrock, Vertex and Code Assist, streamed and not.
// It refuses the histories that the real providers refuse, and shares no code with the dialects that it checks.
package fake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

const (
	minOutputTokens = 16
	outputTokens    = 7
)

// Provider is an http.Handler. Set its fields before it serves.
type Provider struct {
	// Model answers every request but probes, which are cut off after one word.
	Model Model
	// Guardrail, if set, reports whether a request is blocked.
	Guardrail func(*Request) bool
	// Block is what a blocked request gets. The default is usual for the dialect.
	// A request that selects a Bedrock guardrail gets that guardrail's 200 instead.
	Block *Failure
	// Intercept, if set, sees each valid request first. A reply from it stands in for guardrail and model.
	Intercept func(*Request) *Reply
	// Rules, if set, are further rules of form, such as ValidFiles or Window. A request that breaks one gets a 400.
	Rules []Rule
	// Gzip compresses every reply.
	Gzip bool
	// OmitIDs leaves the ids out of Gemini's and Ollama's calls.
	OmitIDs bool
	// Quiet keeps no log, for long runs.
	Quiet bool

	serial atomic.Int64
	stored storage
	mu     sync.Mutex
	log    []Exchange
}

// Exchange is one line of the provider's log.
type Exchange struct {
	*Request
	// Invalid is the rule that the request broke, if it broke one.
	Invalid error
	Blocked bool
	Reply   Reply
}

// Log lists the requests so far, in the order in which they were answered.
func (p *Provider) Log() []Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.log)
}

// wire is one dialect's side of one exchange.
type wire interface {
	// read fills in the neutral view, and applies the dialect's own rules.
	read(r *Request, body gjson.Result) error
	// render gives the reply whole and as a stream.
	render(r *Request, reply Reply) (raw, []event)
	// failure gives the error as a body and as the event numbered n of a stream.
	failure(f *Failure, n int) (raw, event)
	block() *Failure
}

func (p *Provider) wireFor(path string) (Dialect, wire) {
	n := p.serial.Add(1)
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat, &chat{id: fmt.Sprintf("chatcmpl-%d", n)}
	case strings.HasSuffix(path, "/messages"), strings.HasSuffix(path, "/messages/count_tokens"):
		return Messages, &messages{id: fmt.Sprintf("msg_%d", n)}
	case vertexPath.MatchString(path):
		return Messages, &vertex{messages{id: fmt.Sprintf("msg_vrtx_%d", n)}}
	case bedrockPath.MatchString(path) && strings.Contains(path, "/invoke"):
		return Messages, &invoke{inner: messages{id: fmt.Sprintf("msg_bdrk_%d", n)}}
	case bedrockPath.MatchString(path):
		return Converse, new(converse)
	case strings.Contains(path, "/responses"):
		return Responses, &responses{id: fmt.Sprintf("resp_%d", n), stored: &p.stored}
	case strings.HasSuffix(path, "/api/chat"):
		return Ollama, &ollama{omitIDs: p.OmitIDs}
	case strings.HasSuffix(path, "/interactions"):
		return Interactions, &interactions{id: fmt.Sprintf("v1_%d", n), stored: &p.stored}
	case strings.Contains(path, "/v1internal:"):
		return Gemini, &codeAssist{gemini{id: fmt.Sprintf("gen-%d", n), omitIDs: p.OmitIDs}}
	case strings.Contains(path, "/models/") && strings.Contains(path, ":"):
		return Gemini, &gemini{id: fmt.Sprintf("gen-%d", n), omitIDs: p.OmitIDs}
	}
	return "", nil
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if serveAccount(w, req) {
		return
	}
	dialect, wire := p.wireFor(req.URL.Path)
	if wire == nil {
		http.NotFound(w, req)
		return
	}
	x := Exchange{Request: &Request{Dialect: dialect, URL: req.URL, Header: req.Header}}
	x.Invalid = read(x.Request, wire, req.Body)
	for _, rule := range p.Rules {
		if x.Invalid == nil {
			x.Invalid = rule(x.Request)
		}
	}
	p.answer(&x, wire)
	if !p.Quiet {
		p.mu.Lock()
		p.log = append(p.log, x)
		p.mu.Unlock()
	}
	p.send(req.Context(), w, wire, x)
}

func read(r *Request, wire wire, body io.Reader) error {
	if r.Header.Get("Content-Encoding") == "zstd" {
		decoder, err := zstd.NewReader(body)
		if err != nil {
			return err
		}
		defer decoder.Close()
		body = decoder
	}
	b, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	r.Body = string(b)
	if !json.Valid(b) {
		return errors.New("the body is not JSON")
	}
	parsed := gjson.Parse(r.Body)
	r.Model, r.Stream = parsed.Get("model").Str, parsed.Get("stream").Bool()
	if err := wire.read(r, parsed); err != nil {
		return err
	}
	return r.check()
}

func (p *Provider) answer(x *Exchange, wire wire) {
	if x.Invalid != nil {
		x.Reply.Fail = &Failure{Status: http.StatusBadRequest, Message: x.Invalid.Error()}
		return
	}
	var intercepted *Reply
	if p.Intercept != nil {
		intercepted = p.Intercept(x.Request)
	}
	assessed, blocked := x.Request, Reply{Fail: cmp.Or(p.Block, wire.block())}
	if g, ok := wire.(guarded); ok && g.assessed(x.Request) != nil {
		assessed, blocked = g.assessed(x.Request), Reply{Text: OperatorMessage, Intervention: InputBlocked}
	}
	switch {
	case intercepted != nil:
		x.Reply = *intercepted
	case p.Guardrail != nil && p.Guardrail(assessed):
		x.Blocked, x.Reply = true, blocked
	case x.Probe():
		x.Reply = Reply{Text: "The", Stop: CutOff}
	case !x.housekeeping():
		x.Reply = p.Model(x.Request)
	}
	x.Reply.InputTokens = cmp.Or(x.Reply.InputTokens, len(x.Body)/4)
	x.Reply.Calls = slices.Clone(x.Reply.Calls)
	for i, c := range x.Reply.Calls {
		x.Reply.Calls[i] = Call{cmp.Or(c.ID, fmt.Sprintf("call_%08d", p.serial.Add(1))), c.Name, cmp.Or(c.Args, "{}")}
	}
}

// housekeeping reports whether the request counts tokens or compacts, and so wants no answer.
func (r *Request) housekeeping() bool {
	return slices.ContainsFunc([]string{"/count_tokens", "/input_tokens", "/compact", ":countTokens"},
		func(suffix string) bool { return strings.HasSuffix(r.URL.Path, suffix) })
}
