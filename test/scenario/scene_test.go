package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = 30 * time.Second
	system   = "You are a careful assistant."
	model    = "fake-model"
)

var defaultTools = []string{"bash", "code_exec", "post_message", "read_file", "send_attachments", "web_fetch", "web_search"}

// runtime is an agent's side of one dialect. It holds the history in its SDK's types.
type runtime interface {
	tell(text string)
	// complete makes one request, and adds the reply to the history.
	complete(context.Context) (reply, error)
	report([]fake.Result)
}

// reply is what an SDK made of a response.
type reply struct {
	fake.Turn
	stop        fake.Stop
	inputTokens int
}

// scene is one conversation: a runtime, the proxy and a provider.
type scene struct {
	*testing.T
	mode
	stage    *stage
	proxy    *servertest.Proxy
	provider *fake.Provider
	served   *recorder
	tap      *tap
	runtime  runtime
	ctx      context.Context

	// prefix is the path under which the provider is served.
	prefix  string
	key     string
	system  string
	tools   []string
	retries int
	// execute runs a tool. By default it gives what scene.call was told.
	execute func(fake.Call) string
	planned map[string][]string

	// held is the history as the runtime has it.
	held fake.Request
	// accepted is the upstream request that the next one must extend.
	accepted *fake.Request
	// lenient allows requests that the provider refuses, for cases in which the proxy must heal one.
	lenient bool
	// lostFacts is set once the conversation has moved to an empty store.
	lostFacts bool
}

var scenes atomic.Int64

func newScene(t *testing.T, st *stage, m mode) *scene {
	n := scenes.Add(1)
	s := &scene{
		T: t, mode: m, stage: st, proxy: st.proxy,
		provider: &fake.Provider{Guardrail: fake.Forbid(trigger), OmitIDs: m.noIDs},
		prefix:   fmt.Sprintf("/p%d", n), key: fmt.Sprintf("secret-key-%d", n),
		system: system, tools: defaultTools, planned: map[string][]string{},
	}
	ctx, cancel := context.WithTimeout(t.Context(), 6*patience)
	t.Cleanup(cancel)
	s.ctx, s.execute = ctx, s.plannedResult
	s.tap = &tap{header: http.Header{}, array: m.array, codeAssist: m.envelope == inCodeAssist}
	s.served = &recorder{next: http.StripPrefix(s.prefix, s.provider)}
	st.upstreams.Handle(s.prefix+"/", s.served)
	s.runtime = map[fake.Dialect]func() runtime{
		fake.Chat:         func() runtime { return &chatRuntime{scene: s} },
		fake.Messages:     func() runtime { return &messagesRuntime{scene: s} },
		fake.Responses:    func() runtime { return &responsesRuntime{scene: s} },
		fake.Gemini:       func() runtime { return &geminiRuntime{scene: s} },
		fake.Converse:     func() runtime { return &converseRuntime{scene: s} },
		fake.Ollama:       func() runtime { return &ollamaRuntime{scene: s} },
		fake.Interactions: func() runtime { return &interactionsRuntime{scene: s} },
	}[m.dialect]()
	return s
}

// another starts a second conversation of the same tenant.
func (s *scene) another() *scene {
	other := newScene(s.T, s.stage, s.mode)
	other.key, other.proxy, other.tap.header = s.key, s.proxy, s.tap.header.Clone()
	return other
}

// stranger starts a conversation of another tenant.
func (s *scene) stranger() *scene { return newScene(s.T, s.stage, s.mode) }

func (s *scene) baseURL() string { return s.proxy.URL + s.prefix }

// replica starts another proxy with the same config. Without Redis it knows nothing.
func (s *scene) replica() *servertest.Proxy { return servertest.Start(s.T, s.stage.config) }

// loseFacts moves the conversation to a proxy with an empty store.
func (s *scene) loseFacts() { s.proxy, s.accepted, s.lostFacts = s.replica(), nil, true }

// switchPolicy puts the rest of the conversation under the case's later policy.
func (s *scene) switchPolicy() { s.tap.header.Set("X-Scenario-Policy", "later") }

// set puts raw JSON at path in every request from now on.
func (s *scene) set(path, raw string) {
	s.tap.edits = append(s.tap.edits, func(body string) string {
		body, err := sjson.SetRaw(body, path, raw)
		require.NoError(s, err)
		return body
	})
}

// rewrite changes text in every request from now on, as a runtime that edits its history does.
func (s *scene) rewrite(from, to string) {
	s.accepted = nil
	s.tap.edits = append(s.tap.edits, func(body string) string { return strings.ReplaceAll(body, from, to) })
}

// script gives the model its next replies.
func (s *scene) script(replies ...fake.Reply) { s.provider.Model = fake.Script(replies...) }

// perform sets the scene for an incident.
func (s *scene) perform(incident fake.Incident) {
	s.provider.Model, s.provider.Guardrail = incident.Model, incident.Guardrail
	s.tools = slices.Sorted(maps.Keys(incident.Tools))
	s.execute = func(c fake.Call) string { return incident.Tools[c.Name](c) }
	s.tell(incident.Prompt)
}

// call makes a call for the model's script, and tells the runtime its result.
func (s *scene) call(label, tool, args, result string) fake.Call {
	c := fake.Call{ID: "call_Xq7Lm2Pa9Zk4Rt_" + label, Name: tool, Args: args}
	s.planned[signature(c)] = append(s.planned[signature(c)], result)
	return c
}

func signature(c fake.Call) string { return c.Name + sortedJSON(c.Args) }

// sortedJSON makes equal JSON values equal strings.
func sortedJSON(text string) string {
	b, _ := json.Marshal(gjson.Parse(text).Value())
	return string(b)
}

func (s *scene) plannedResult(c fake.Call) string {
	results := s.planned[signature(c)]
	require.NotEmpty(s, results, "the runtime was given a call that the model did not make: %+v", c)
	s.planned[signature(c)] = results[1:]
	return results[0]
}

func (s *scene) tell(text string) {
	s.runtime.tell(text)
	s.held.Turns = append(s.held.Turns, fake.Turn{Role: fake.User, Text: text})
}

// given has the user speak, and plays replies that the proxy must leave alone.
func (s *scene) given(text string, replies ...fake.Reply) {
	s.Helper()
	s.tell(text)
	s.script(replies...)
	for range replies {
		s.step().untouched().succeeded()
	}
}

// next scripts the model and makes one request.
func (s *scene) next(replies ...fake.Reply) *outcome {
	s.Helper()
	s.script(replies...)
	return s.step()
}

// finish steps until the runtime has no call to run.
func (s *scene) finish() *outcome {
	s.Helper()
	for {
		if o := s.step(); o.err != nil || len(o.Calls) == 0 {
			return o
		}
	}
}

// carriesOn checks that two more runs go through, each extending the history before it.
func (s *scene) carriesOn() *outcome {
	s.Helper()
	s.tell("Thanks. Anything else?")
	s.next(thinking(fake.Say("Nothing else."))).answers("Nothing else.").via("ok")
	s.tell("Sure?")
	return s.next(thinking(fake.Say("Sure."))).answers("Sure.").via("ok")
}

// step makes one request, checks what must hold for all of them, and runs the calls in the reply.
func (s *scene) step() *outcome {
	s.Helper()
	logged, served := len(s.provider.Log()), s.served.count()
	o := &outcome{scene: s, proxy: s.proxy}
	o.reply, o.err = s.runtime.complete(s.ctx)
	o.traffic, o.upstream, o.first = s.tap.last(), s.provider.Log()[logged:], s.served.at(served)
	o.pin()
	o.checkInvariants()
	if o.err != nil {
		return o
	}
	s.held.Turns = append(s.held.Turns, o.Turn)
	if len(o.Calls) > 0 {
		var results []fake.Result
		for _, c := range o.Calls {
			results = append(results, fake.Result{ID: c.ID, Name: c.Name, Text: s.execute(c)})
		}
		s.runtime.report(results)
		s.held.Turns = append(s.held.Turns, fake.Turn{Role: fake.Tool, Results: results})
	}
	return o
}

// await polls, and may be called from the provider's goroutines.
func (s *scene) await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.Errorf("waited in vain for %s", what)
			return
		}
	}
}
