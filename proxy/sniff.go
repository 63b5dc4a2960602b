package proxy

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/coding"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// sniffed is how much of a body is searched for a key that model calls have.
const sniffed = 256 << 10

var modelKeys = regexp.MustCompile(`"(?:messages|contents|tools|functions)"\s*:\s*\[`)

// mayHideModel reports whether a POST to an unknown path must be looked into. Gateways and clouds
// serve models under paths of their own, and where calls are gated, no name of a path may get round that.
func (r *request) mayHideModel() bool {
	kind := r.in.Header.Get("Content-Type")
	// OpenAI's threads hold messages, and call no model.
	if r.in.Body == nil || kind != "" && !strings.Contains(kind, "json") || strings.HasSuffix(r.path, "/threads") {
		return false
	}
	set, _ := r.guards()
	return set.GatesCalls() || r.options.Select != nil
}

// sniff guards a model call that only its body gives away, and relays anything else.
func (r *request) sniff() (*http.Response, error) {
	body := r.in.Body
	head, err := io.ReadAll(io.LimitReader(body, sniffed))
	if err != nil {
		body.Close()
		return nil, err
	}
	r.in = r.in.WithContext(r.ctx)
	r.in.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), body), body}
	if coding.Identity(r.in.Header.Get("Content-Encoding")) && !modelKeys.Match(head) {
		return r.relay(r.in.Body)
	}
	return r.guard(func() (*http.Response, error) {
		root := rawjson.Lenient(strings.TrimPrefix(string(r.body.Plain()), "\ufeff"))
		switch {
		case root.Get("messages").IsArray():
			return r.runLoop(chat.Dialect{}) // a reply in another form holds no call that goes out
		case root.Get("contents").IsArray(), root.Get("input").Or(root.Get("inputs")).Exists() && root.Get("tools").Exists(),
			root.Get("input").Or(root.Get("instances").First()).Get("messages").IsArray(), // DashScope, Vertex's endpoints
			!root.Exists() && modelKeys.Match(r.body.Plain()):
			defer r.body.Release()
			return r.unguarded(audit.UnknownAPI, "no dialect reads a model call on this path", reader(r.body.Raw()))
		}
		defer r.body.Release()
		return r.relay(reader(r.body.Raw()))
	})
}
