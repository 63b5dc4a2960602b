// Package scenario checks the guards from outside. Every case runs in every
// dialect, streamed and not: an official SDK is the runtime, the real proxy is
// in the middle, and a strict fake is the provider.
//
// To run one case in one mode:
//
//	go test -C test ./scenario -run 'TestScenarios/recovery/one_result/chat-stream'
package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

func TestScenarios(t *testing.T) {
	for group, cases := range map[string][]scenario{
		"incidents": incidents,
		"relay":     relayCases,
		"recovery":  recoveryCases,
		"blocks":    blockCases,
		"offer":     offerCases,
		"delivery":  deliveryCases,
		"round":     roundCases,
		"streams":   streamCases,
		"claims":    claimsCases,
		"facts":     factCases,
		"modes":     modeCases,
		"dialects":  dialectCases,
	} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				t.Run(c.name, c.run)
			}
		})
	}
}

type scenario struct {
	name string
	// policy and later are YAML, without the outer braces. See scene.switchPolicy.
	policy, later string
	// session holds more keys of the config's session section.
	session string
	redis   bool
	// limits holds the keys of the config's limits section.
	limits string
	// only narrows the modes. By default a case runs wherever the runtime holds the history.
	only func(mode) bool
	play func(*scene)
}

// history says who holds a conversation.
type history int

const (
	resent     history = iota
	chained            // previous_response_id, previous_interaction_id
	referenced         // item_reference
)

// mode is one way for a runtime to talk to a provider.
type mode struct {
	name     string
	dialect  fake.Dialect
	stream   bool
	history  history
	envelope envelope
	// array is Gemini's stream as a JSON array, and noIDs is for calls without ids.
	array, noIDs bool
}

var modes = []mode{
	{name: "chat", dialect: fake.Chat},
	{name: "chat-stream", dialect: fake.Chat, stream: true},
	{name: "messages", dialect: fake.Messages},
	{name: "messages-stream", dialect: fake.Messages, stream: true},
	{name: "responses", dialect: fake.Responses},
	{name: "responses-stream", dialect: fake.Responses, stream: true},
	{name: "chained", dialect: fake.Responses, history: chained},
	{name: "chained-stream", dialect: fake.Responses, history: chained, stream: true},
	{name: "referenced", dialect: fake.Responses, history: referenced},
	{name: "referenced-stream", dialect: fake.Responses, history: referenced, stream: true},
	{name: "gemini", dialect: fake.Gemini},
	{name: "gemini-stream", dialect: fake.Gemini, stream: true},
	{name: "gemini-noids", dialect: fake.Gemini, noIDs: true},
	{name: "gemini-noids-array", dialect: fake.Gemini, stream: true, array: true, noIDs: true},
	{name: "vertex", dialect: fake.Messages, envelope: inVertex},
	{name: "invoke-stream", dialect: fake.Messages, envelope: inInvoke, stream: true},
	{name: "converse", dialect: fake.Converse},
	{name: "converse-stream", dialect: fake.Converse, stream: true},
	{name: "codeassist-stream", dialect: fake.Gemini, envelope: inCodeAssist, stream: true},
	{name: "ollama-noids", dialect: fake.Ollama, noIDs: true},
	{name: "ollama-stream", dialect: fake.Ollama, stream: true},
	{name: "interactions", dialect: fake.Interactions},
	{name: "interactions-stream", dialect: fake.Interactions, stream: true},
	{name: "interactions-chained", dialect: fake.Interactions, history: chained},
	{name: "interactions-chained-stream", dialect: fake.Interactions, history: chained, stream: true},
}

func everywhere(mode) bool   { return true }
func streamed(m mode) bool   { return m.stream && m.history == resent }
func kept(m mode) bool       { return m.history != resent }
func notChained(m mode) bool { return m.history != chained }

func in(dialects ...fake.Dialect) func(mode) bool {
	return func(m mode) bool { return m.history == resent && slices.Contains(dialects, m.dialect) }
}

// stage is what the modes of one case share. Each mode is a tenant of its own.
type stage struct {
	upstreams *http.ServeMux
	config    string
	redis     *redistest.Server
	proxy     *servertest.Proxy
}

const configFormat = `
session: {%s}
limits: {%s}
routes:
  - prefix: /
    upstream: %s
    policy: first
    select:
      - {header: {X-Scenario-Policy: [later]}, policy: later}
policies:
  first: {%s}
  later: {%s}
`

func (c scenario) run(t *testing.T) {
	t.Parallel()
	st := &stage{upstreams: http.NewServeMux()}
	upstream := httptest.NewServer(st.upstreams)
	t.Cleanup(upstream.Close)
	// The deadline is generous, so that a busy machine does not look like a lost store.
	session := []string{"timeout: 10s"}
	if c.redis {
		st.redis = redistest.Start(t)
		session = append(session, fmt.Sprintf("redis: %q", st.redis.URL))
	}
	st.config = fmt.Sprintf(configFormat, strings.Join(append(session, c.session), ", "), c.limits, upstream.URL, c.policy, c.later)
	st.proxy = servertest.Start(t, st.config)
	for _, m := range modes {
		if c.only == nil && m.history == resent || c.only != nil && c.only(m) {
			t.Run(m.name, func(t *testing.T) { c.play(newScene(t, st, m)) })
		}
	}
}
