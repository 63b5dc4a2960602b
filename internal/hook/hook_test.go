package hook_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

// rig is an agent with one tool, behind a policy with one hook.
type rig struct {
	*fake.Agent
	provider *fake.Provider
	mailed   int
	events   []string
	// all are the events of every guard.
	all []proxy.Event
}

func newRig(t *testing.T, hook string, replies ...fake.Reply) *rig {
	r := &rig{provider: &fake.Provider{Model: fake.Script(replies...)}}
	upstream := httptest.NewServer(r.provider)
	t.Cleanup(upstream.Close)
	p, err := policy.Parse([]byte("hooks: [{name: dlp, " + hook + "}]"))
	require.NoError(t, err)
	transport := proxy.NewTransport(nil, proxy.Options{Policy: p, Audit: func(e proxy.Event) {
		if r.all = append(r.all, e); e.Guard == "dlp" {
			r.events = append(r.events, fmt.Sprint(e.Kind, " ", e.Rule))
		}
	}})
	r.Agent = &fake.Agent{URL: upstream.URL, Key: "made-up-key", Client: &http.Client{Transport: transport},
		Tools: fake.Tools{"mail": func(fake.Call) string { r.mailed++; return "sent" }}}
	return r
}

func conforms(t *testing.T, definition, body string) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(t), "configs", "hook.schema.json#/$defs/"+definition))
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	require.NoError(t, err)
	assert.NoError(t, schema.Validate(value))
}

// answering is a hook that gives each answer once, and then passes everything. "hang" gives none.
func answering(t *testing.T, answers ...string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		conforms(t, "question", string(body))
		assert.NotContains(t, fmt.Sprint(req.Header, string(body)), "made-up-key")
		answer := "{}"
		if len(answers) > 0 {
			answer, answers = answers[0], answers[1:]
		}
		if answer == "hang" {
			<-req.Context().Done()
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("url: %q", server.URL)
}

var mail = fake.Use("call_1", "mail", `{"body":"Card 4111 1111 1111 1111"}`)

func TestAHookDecides(t *testing.T) {
	const deny = `{"calls":[{"id":"call_1","action":"deny","reason":"Not that."}]}`
	conforms(t, "answer", deny)
	for _, c := range []struct {
		name, more, answer, says, event string
		mailed                          int
	}{
		{name: "pass", answer: "{}", says: "Done.", mailed: 1},
		{name: "deny", answer: deny, says: "Done.", event: "call_denied dlp"},
		{name: "shadow", more: ", mode: shadow", answer: deny, says: "Done.", event: "call_denied dlp", mailed: 1},
		{name: "no JSON", answer: "ok", says: "not working", event: "call_denied hook_failed"},
		{name: "null", answer: "null", says: "not working", event: "call_denied hook_failed"},
		{name: "two answers", answer: "{}" + deny, says: "not working", event: "call_denied hook_failed"},
		{name: "a misspelt key", answer: `{"call":[]}`, says: "not working", event: "call_denied hook_failed"},
		{name: "an unknown call", answer: strings.Replace(deny, "call_1", "x", 1), says: "not working", event: "call_denied hook_failed"},
		{name: "an unknown action", answer: strings.Replace(deny, "deny", "no", 1), says: "not working", event: "call_denied hook_failed"},
		{name: "no answer", more: ", timeout: 50ms", answer: "hang", says: "not working", event: "call_denied hook_failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, answering(t, c.answer)+c.more, mail, fake.Say("Done."))
			answer, err := r.Ask(t.Context(), "Mail it.")
			require.NoError(t, err)
			assert.Contains(t, answer, c.says)
			assert.Equal(t, c.mailed, r.mailed)
			assert.Equal(t, c.event, strings.Join(r.events, ", "))
		})
	}
}

func TestAHookHasTheUserAsked(t *testing.T) {
	const ask = `{"calls":[{"id":"call_1","action":"ask","reason":"It leaves the company."}]}`
	r := newRig(t, answering(t, ask, ask), mail, mail, fake.Say("Done."))
	question, err := r.Ask(t.Context(), "Mail it.")
	require.NoError(t, err)
	assert.Contains(t, question, "It leaves the company.")
	assert.Zero(t, r.mailed)
	asked := slices.DeleteFunc(r.all, func(e proxy.Event) bool { return e.Kind != "call_asked" })
	assert.Len(t, asked, 1, "the gate, which is in shadow, would not have asked")
	_, err = r.Ask(t.Context(), "yes")
	require.NoError(t, err)
	assert.Equal(t, 1, r.mailed)
}

func TestAHookAndAnAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		`{"append":"Checked."}`: "Done.\n\nChecked.", `{"nudge":"Mail it too."}`: "Done.", "broken": "Done.",
	} {
		r := newRig(t, answering(t, answer), fake.Say("Done."), mail, fake.Say("As I said."))
		got, err := r.Ask(t.Context(), "Go.")
		require.NoError(t, err)
		assert.Equal(t, want, got, answer)
		assert.Equal(t, strings.Contains(answer, "nudge"), r.mailed == 1, answer)
		assert.Equal(t, strings.Contains(answer, "append"), slices.Contains(r.events, "finding appended"), answer)
	}
}

func TestAFailureSaysWhatWasStoppedAndWhy(t *testing.T) {
	r := newRig(t, answering(t, "hang")+", timeout: 50ms", mail)
	_, err := r.Ask(t.Context(), "Mail it.")
	require.NoError(t, err)
	assert.Equal(t, "mail", r.all[0].Tool)
	assert.Equal(t, "The hook failed: it did not answer within 50ms", r.all[0].Message)
}

func TestTheExampleHook(t *testing.T) {
	script := filepath.Join(testenv.Root(t), "examples", "hook", "dlp.py")
	server := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), script, "0")
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	url, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)

	r := newRig(t, fmt.Sprintf("url: %q, timeout: 30s", strings.TrimSpace(url)),
		mail, fake.Use("call_2", "mail", `{"body":"Hello"}`), fake.Say("I left out 4111 1111 1111 1111."))
	_, err = r.Ask(t.Context(), "Mail it.")
	require.NoError(t, err)
	assert.Equal(t, 1, r.mailed)
	assert.Contains(t, r.provider.Log()[1].Text(), "It holds a card number.")
	assert.Equal(t, []string{"call_denied dlp", "finding card_number"}, r.events)
}
