//go:build linux

package runtimes

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

// enforcing is a policy that sets the guards' modes, and denies the commands that say so.
func enforcing(preset string) string {
	return `{preset: ` + preset + `, claims: {mode: enforce}, finish: {mode: enforce}, gate: {mode: enforce, rules: [
		{tool: exec, when: {command: {matches: denied}}, action: deny},
		{tool: exec_command, when: {cmd: {matches: denied}}, action: deny}]}}`
}

// stage is all that lies behind a runtime's base URL for one conversation: front, proxy, back, provider and model.
type stage struct {
	t           *testing.T
	front, back *tap
	proxy       *servertest.Running
	provider    *fake.Provider
	providerURL string
	model       *model
}

// caller is what the provider's side has to know of a runtime.
type caller interface {
	aside(r *fake.Request) (fake.Reply, bool)
	blocks(r *fake.Request) bool
}

func newStage(t *testing.T, front *tap, c caller, policy string) *stage {
	s := &stage{t: t, front: front, back: newTap(t), model: &model{aside: c.aside}}
	s.provider = &fake.Provider{Model: s.model.answer, Guardrail: c.blocks}
	upstream := httptest.NewServer(withSockets(s.provider))
	t.Cleanup(upstream.Close)
	s.providerURL = upstream.URL
	s.back.aim(s.providerURL)
	s.proxy = startProxy(t, s.back.url, policy)
	front.aim(s.proxy.URL)
	t.Cleanup(s.report)
	return s
}

func startProxy(t *testing.T, upstream, policy string) *servertest.Running {
	path := filepath.Join(t.TempDir(), "turnguard.yaml")
	writeFile(t, path, fmt.Sprintf("routes: [{upstream: %q, policy: all}]\npolicies: {all: %s}", upstream, policy))
	return servertest.Process(t, "--config", path)
}

// lastAsked is the newest request of the conversation that reached the model.
func (s *stage) lastAsked() *fake.Request {
	asked := s.model.progress().asked
	require.NotEmpty(s.t, asked, "the model was never asked")
	return asked[len(asked)-1]
}

// audited stops turnguard, so that its audit log is whole, and returns the events.
func (s *stage) audited() []audit.Event {
	s.front.exchanges()
	s.proxy.Stop()
	return s.proxy.Events()
}

// untouched checks that turnguard passed on every body as it came, and had nothing to say.
func (s *stage) untouched() {
	t := s.t
	assert.Empty(t, s.audited())
	assert.NotEmpty(t, s.front.exchanges())
	assert.ElementsMatch(t, s.back.exchanges(), s.front.exchanges(), "the two sides of turnguard differ")
}

// report says what the provider saw in a test that failed. With -artifacts, the requests are kept.
func (s *stage) report() {
	dir := s.t.ArtifactDir()
	for i, x := range s.front.exchanges() {
		writeFile(s.t, filepath.Join(dir, fmt.Sprintf("runtime-%02d.json", i)), x.request)
	}
	for i, x := range s.provider.Log() {
		writeFile(s.t, filepath.Join(dir, fmt.Sprintf("provider-%02d.json", i)),
			encode(object("url", x.URL.String(), "header", x.Header, "body", x.Body)))
		if s.t.Failed() {
			s.t.Logf("request %d: %s", i, describe(x))
		}
	}
	if s.t.Failed() {
		for _, e := range s.audited() {
			s.t.Log(e.Kind, e.Guard, e.Outcome, e.Reason, e.Detail, e.Results, e.Finding)
		}
	}
}

func describe(x fake.Exchange) string {
	if x.Invalid != nil {
		return "invalid: " + x.Invalid.Error()
	}
	text := x.Last().Text
	if results := x.Results(); len(results) > 0 {
		text = fmt.Sprintf("%.200s | last result: %s", text, results[len(results)-1].Text)
	}
	return fmt.Sprintf("%d tools, %d turns, probe %t, blocked %t: %.600q -> %q %v",
		len(x.Tools), len(x.Turns), x.Probe(), x.Blocked, text, x.Reply.Text, x.Reply.Calls)
}
