package browser_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
)

// markup would change the page's title, if it were ever taken for anything but text.
const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`

// incidents has one for each guard but repair, which needs a broken runtime, and some more.
var incidents = map[string]fake.Incident{
	"recovery": fake.Research(),
	"delivery": fake.Video(),
	"claims":   fake.FalseClaim(),
	"gate": {
		Prompt: "My order 4471 never arrived.",
		Tools:  fake.Tools{"issue_refund": fake.Returns(`{"refunded":true}`)},
		Model: func(r *fake.Request) fake.Reply {
			if len(r.Results()) == 0 {
				return fake.Use("", "issue_refund", `{"order":"4471","amount":950}`)
			}
			return fake.Say("Is there anything else?")
		},
	},
	"finish": {
		Prompt: "Fix the import in main.go.",
		Tools:  fake.Tools{"edit_file": fake.Returns("Edited main.go")},
		Model: func(r *fake.Request) fake.Reply {
			switch {
			case len(r.Results()) > 0:
				return fake.Say("The import was misspelt.")
			case len(r.Turns) > 1:
				return fake.Use("", "edit_file", `{"path":"main.go"}`)
			}
			return fake.Say("I'll now fix the import.")
		},
	},
	"replies": {
		Prompt: "Which port does the service use?",
		Tools:  fake.Tools{"read_file": fake.Returns("port: 8080")},
		Model: func(r *fake.Request) fake.Reply {
			switch len(r.Results()) {
			case 0:
				return fake.Use("", "open_file", `{"path":"service.yaml"}`)
			case 1:
				return fake.Use("", "read_file", `{"path":"service.yaml"}`)
			}
			return fake.Say("Port 8080.")
		},
	},
	"clean": {Prompt: "Hello", Model: func(*fake.Request) fake.Reply { return fake.Say("Hello.") }},
	"markup": func() fake.Incident {
		video := fake.Video()
		video.Model = func(r *fake.Request) fake.Reply {
			reply := fake.Video().Model(r)
			reply.Text = strings.Replace(reply.Text, video.Answer, markup, 1)
			return reply
		}
		return video
	}(),
}

var guards = []string{"recovery", "repair", "replies", "gate", "delivery", "claims", "finish"}

// site is a running turnguard, with a route to each incident under a policy that enforces, and one in shadow.
type site struct {
	t *testing.T
	*servertest.Running
	admin, file, routes string
	// rules are the gate's.
	rules string
	// provider answers on the route called custom.
	provider atomic.Pointer[func(request string) (status int, body string)]
}

const usualRules = "[{tool: issue_refund, when: {amount: {over: 100}}, action: ask}, {tool: edit_flie, action: deny}]"

func newSite(t *testing.T, settings string, flags ...string) *site {
	s := &site{t: t, file: filepath.Join(t.TempDir(), "turnguard.yaml"), routes: "routes:\n"}
	s.rules = usualRules
	providers := map[string]http.Handler{"custom": http.HandlerFunc(s.provide)}
	for name, incident := range incidents {
		providers[name] = incident.Provider()
	}
	for name, provider := range providers {
		upstream := httptest.NewServer(provider)
		t.Cleanup(upstream.Close)
		for _, policy := range []string{"support", "trial"} {
			s.routes += fmt.Sprintf("  - {prefix: /%s/%s, upstream: %q, policy: %[1]s}\n", policy, name, upstream.URL)
		}
	}
	s.write(settings)
	s.start(flags...)
	return s
}

func (s *site) start(flags ...string) {
	s.Running = servertest.Process(s.t, append(flags, "--config", s.file, "--admin", "127.0.0.1:0")...)
	s.admin = s.AwaitLog(s.t, `msg=admin url=(\S+)`)[1]
}

func (s *site) provide(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	status, body := (*s.provider.Load())(string(request))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// setRules changes the gate's rules, and waits until they apply.
func (s *site) setRules(rules string) {
	s.t.Helper()
	hash := func() string {
		return gjson.Get(s.fetch(http.MethodGet, s.admin+"/api/v1/overview", ""), "config_hash").Str
	}
	old := hash()
	s.rules = rules
	s.reload("")
	for deadline := time.Now().Add(patience); hash() == old; time.Sleep(tick) {
		require.True(s.t, time.Now().Before(deadline), s.Log())
	}
}

var chat = player.Dialect("chat").Wire()

// response is what the runtime got.
type response struct {
	id     string
	status int
	player.Turn
}

// send makes one request on the custom route. The conversation may be "".
func (s *site) send(policy, conversation string, history ...player.Turn) response {
	s.t.Helper()
	tools := []player.Tool{{Name: "send_email"}, {Name: "issue_refund"}, {Name: "web_fetch"}, {Name: "bash"}}
	path, body := chat.Request("m", tools, history)
	got, err := player.Direct(http.DefaultTransport).Play(s.t.Context(), player.Request{
		Path: s.URL + "/" + policy + "/custom" + path, Body: body,
		Header: http.Header{"Authorization": {"Bearer custom"}, "X-Turnguard-Conversation": {conversation}},
	})
	require.NoError(s.t, err)
	return response{got.Header.Get("X-Turnguard-Request-Id"), got.Status, chat.Read(got.Body)}
}

// willCall makes the custom route's model call a tool, and then answer.
func (s *site) willCall(tool, arguments string) {
	s.provider.Store(new(func(request string) (int, string) { //nolint:unparam // the type is the field's
		if gjson.Get(request, "messages|@reverse|0.role").Str == "tool" {
			return http.StatusOK, chat.Reply(player.Turn{Text: "That is all."})
		}
		call := player.Call{ID: "call_" + rand.Text(), Tool: tool, Arguments: arguments}
		return http.StatusOK, chat.Reply(player.Turn{Calls: []player.Call{call}})
	}))
}

// call plays a conversation in which the model makes one call.
func (s *site) call(policy, conversation, tool, arguments string) {
	s.t.Helper()
	s.willCall(tool, arguments)
	opening := player.Turn{User: "Please see to it."}
	got := s.send(policy, conversation, opening)
	if len(got.Calls) == 0 {
		return
	}
	got.Calls[0].Result = "ok"
	s.send(policy, conversation, opening, got.Turn)
}

func (s *site) write(settings string) {
	policies := "policies:\n"
	for policy, mode := range map[string]string{"support": "enforce", "trial": "shadow"} {
		policies += strings.ReplaceAll("  "+policy+`:
    recovery: {mode: MODE}
    repair: {mode: MODE}
    replies: {mode: MODE}
    gate:
      mode: MODE
      rules: `+s.rules+`
    delivery: {mode: MODE}
    claims: {mode: MODE}
    finish: {mode: MODE}
`, "MODE", mode)
	}
	require.NoError(s.t, os.WriteFile(s.file, []byte(settings+"\n"+policies+s.routes), 0o600))
}

func (s *site) reload(settings string) {
	s.write(settings)
	s.Signal(syscall.SIGHUP)
}

// page is the page's URL, with a token as its password.
func (s *site) page(token string) string {
	return strings.Replace(s.admin, "//", "//ops:"+token+"@", 1) + "/"
}

// agent has been given an incident's prompt.
func (s *site) agent(policy, incident, conversation string) *fake.Agent {
	a := &fake.Agent{
		URL: s.URL + "/" + policy + "/" + incident, Tools: maps.Clone(incidents[incident].Tools),
		Header: http.Header{"X-Turnguard-Conversation": {conversation}},
	}
	a.Tell(incidents[incident].Prompt)
	return a
}

// play runs an incident to its end, which in shadow may be the provider's refusal.
func (s *site) play(policy, incident, conversation string) {
	s.t.Helper()
	if incident == "repair" {
		s.resendAnUnansweredCall(policy, conversation)
		return
	}
	_, err := s.agent(policy, incident, conversation).Run(s.t.Context())
	if _, refused := errors.AsType[*fake.StatusError](err); !refused || policy != "trial" {
		require.NoError(s.t, err)
	}
}

func (s *site) resendAnUnansweredCall(policy, conversation string) {
	s.t.Helper()
	const body = `{"model":"fake","messages":[{"role":"user","content":"List the files."},
		{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"bash","arguments":"{}"}}]},
		{"role":"user","content":"Are you there?"}]}`
	s.fetch(http.MethodPost, s.URL+"/"+policy+"/clean/v1/chat/completions", body,
		"Authorization", "Bearer fake-key", "Content-Type", "application/json", "X-Turnguard-Conversation", conversation)
}

func (s *site) fetch(method, url, body string, header ...string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return string(text)
}
