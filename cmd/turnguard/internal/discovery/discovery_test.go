package discovery

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

// use is a call with its result.
type use struct{ tool, arguments, result string }

var shop = []use{
	{"mcp__desk__read_ticket", `{"id":"MARK"}`, `{"body":"MARK","people":{"MARK":1}}`},
	{"lookup_balances", `{"MARK@example.com":true,"MARK":1}`, `MARK`},
	{"issue_refund", `{"order":"MARK","amount":250}`, `{"status":"ok"}`},
	{"render_chart", `{"title":"MARK"}`, `{"files":[{"name":"MARK.png"}]}`},
	{"upload_file", `{"name":"MARK.png"}`, `{"error":"too large"}`},
}

// body is a Chat request that offers the tools of uses and others, and has made those uses.
func body(uses []use, others ...string) []byte {
	messages := []string{`{"role":"user","content":"MARK"}`}
	for i, u := range uses {
		others = append(others, u.tool)
		messages = append(messages,
			fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c%d","function":{"name":%q,"arguments":%q}}]}`,
				i, u.tool, u.arguments),
			fmt.Sprintf(`{"role":"tool","tool_call_id":"c%d","content":%q}`, i, u.result))
	}
	var tools []string
	for _, name := range others {
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":%q}}`, name))
	}
	return fmt.Appendf(nil, `{"model":"m","tools":[%s],"messages":[%s]}`,
		strings.Join(tools, ","), strings.Join(messages, ","))
}

func load(t *testing.T, yaml string) *config.Config {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte(yaml), config.Overrides{})
	require.NoError(t, err, yaml)
	return cfg
}

func survey(t *testing.T, yaml string, bodies ...[]byte) *Report {
	t.Helper()
	s := NewSurvey(load(t, yaml))
	for _, b := range bodies {
		request := recording.Request{Path: "/v1/chat/completions", Body: b}
		require.NoError(t, s.Add(t.Context(), &recording.Exchange{Request: request}))
	}
	return s.Report()
}

func (p *Policy) named(t *testing.T, name string) *Tool {
	t.Helper()
	for _, tool := range p.Tools {
		if tool.Name == name {
			return tool
		}
	}
	require.Fail(t, "no such tool", name)
	return nil
}

func TestAResentHistoryCountsEachCallOnce(t *testing.T) {
	var steps [][]byte
	for i := range shop {
		steps = append(steps, body(shop[:i+1]))
	}
	for name, bodies := range map[string][][]byte{"every request": steps, "only the last": steps[len(steps)-1:]} {
		p := survey(t, "{}", bodies...).Policies[0]
		require.Len(t, p.Tools, len(shop), name)
		for _, tool := range p.Tools {
			assert.Equal(t, 1, tool.Calls, "%s: %s", name, tool.Name)
		}
		assert.Equal(t, 1, p.named(t, "upload_file").Failed, name)
	}
}

func TestNamesAndShapesAreKeptButNoValue(t *testing.T) {
	report := survey(t, "{}", body(shop))
	assert.Equal(t, Shape{"order": "string", "amount": "number"}, report.Policies[0].named(t, "issue_refund").Arguments)
	data, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, string(data)+report.String()+report.Suggest(), "MARK")
}

func TestToolsBehindAWrapperAreListed(t *testing.T) {
	wrapped := use{"tool_call", `{"id":"web_fetch","args":{"url":"u"}}`, "A page."}
	yaml := "policies: {default: {wrappers: [{tool: tool_call, name: id, arguments: args}]}}"
	tool := survey(t, yaml, body([]use{wrapped})).Policies[0].named(t, "web_fetch")
	assert.Equal(t, "tool_call", tool.Via)
	assert.Equal(t, Shape{"url": "string"}, tool.Arguments)
}

func TestMisspeltNamesAndPathsAreReported(t *testing.T) {
	const policy = `
policies:
  default:
    recovery: {untrusted_tools: [%s, ...]}
    delivery:
      artifacts: [{tool: render_chart, result: "%s"}]
      deliver_tools: [%s]
    gate:
      rules: [{tool: issue_refund, when: {%s: {over: 100}}, action: ask}, {tool: "%s", action: deny}]
`
	right := fmt.Sprintf(policy, "read_ticket", "files.#.name", "upload_file", "amount", "delete_*")
	p := survey(t, right, body(shop, "delete_user")).Policies[0]
	assert.Empty(t, p.Unmatched, "nor are built-in rules reported")
	assert.Equal(t, []Role{{"gate", "denied"}}, p.named(t, "delete_user").Roles)
	assert.Equal(t, []Role{{"delivery", "makes files"}}, p.named(t, "render_chart").Roles)

	wrong := fmt.Sprintf(policy, "read_tickets", "files.#.nmae", "uplaod_file", "ammount", "delet_*")
	report := survey(t, wrong, body(shop, "delete_user"))
	assert.Len(t, report.Policies[0].Unmatched, 5)
	for _, want := range []string{
		`recovery.untrusted_tools: "read_tickets": names no tool`,
		`no result had "files.#.nmae"`,
		`"uplaod_file": names no tool that was offered or called; did you mean "upload_file"?`,
		`no call had the argument "ammount"; did you mean "amount"?`,
		`gate.rules: "delet_*"`,
	} {
		assert.Contains(t, report.String(), want)
	}
}

func TestASuggestionIsAValidPolicyThatMatchesItsTraffic(t *testing.T) {
	traffic := body(shop, "sendEmail", "crm.delete_contact", "get_refund_policy", "modify_order_address", "null", "123")
	suggested := survey(t, "{}", traffic).Suggest()
	p := survey(t, suggested, traffic).Policies[0]
	assert.Empty(t, p.Unmatched)
	asked := Role{"gate", "asked about"}
	for _, name := range []string{"issue_refund", "sendEmail", "crm.delete_contact"} {
		assert.Contains(t, p.named(t, name).Roles, asked, name)
	}
	for _, name := range []string{"get_refund_policy", "modify_order_address", "upload_file"} {
		assert.NotContains(t, p.named(t, name).Roles, asked, name)
	}
	assert.Contains(t, p.named(t, "render_chart").Roles, Role{"delivery", "makes files"})
	assert.Contains(t, p.named(t, "upload_file").Roles, Role{"delivery", "delivers files"})
	assert.Contains(t, suggested, `- "mcp__desk__read_ticket"`)
	assert.EqualValues(t, "shadow", guardsOf(load(t, suggested).Policies["default"]).Mode())
}

func TestTheInventoryIsBounded(t *testing.T) {
	names := []string{"not a name: ${tool}"}
	fields := make([]string, 26)
	for i := range 2 * maxTools {
		names = append(names, fmt.Sprint("tool_", i))
		fields[i%26] = fmt.Sprintf(`"%c":1`, 'a'+i%26)
	}
	wide := use{"tool_0", "{" + strings.Join(fields, ",") + "}", "ok"}
	report := survey(t, "{}", body([]use{wide}, names...))
	p := report.Policies[0]
	assert.Len(t, p.Tools, maxTools)
	assert.True(t, p.LeftOut)
	assert.Len(t, p.named(t, "tool_0").Arguments, maxFields)
	assert.NotContains(t, report.String(), "not a name")
}

func TestReplicasSampleAndAddUp(t *testing.T) {
	store := session.NewRedis(redistest.Client(t, redistest.Start(t).URL), session.Options{Timeout: 10 * time.Second})
	set := guardsOf(load(t, "{}").Policies["default"])
	request, err := dialect.Read(chat.Dialect{}, body(shop[:1]))
	require.NoError(t, err)
	inspect := func(s *Sampler, n int) {
		for range n {
			s.Inspect(set, set.NewRequest(&request.Transcript, func(string) string { return "" }))
		}
	}
	calls := func(s *Sampler) int {
		seen, err := s.Inventory(t.Context(), time.Now().Add(-time.Hour), journal.Reader{Journals: store})
		require.NoError(t, err)
		return seen["default"].Tools[shop[0].tool].Calls
	}

	gone, here := NewSampler(store), NewSampler(store)
	defer here.Close(t.Context())
	inspect(gone, 2)
	require.NoError(t, gone.Close(t.Context()))
	inspect(here, 3)
	here.save()
	assert.Equal(t, 5, calls(here), "its own count once, saved or not")

	inspect(here, 10*samplesPerMinute)
	assert.LessOrEqual(t, calls(here), 5+2*samplesPerMinute)
}

func TestRulesAreHeldAgainstWhatTheyStopped(t *testing.T) {
	s := NewSurvey(load(t, `policies: {default: {gate: {mode: enforce, rules: [
  {name: notified, tool: issue_refund, when: {notify: {matches: .+}}, action: deny},
  {name: huge, tool: issue_refund, when: {amount: {over: 100000}}, action: deny}]}}}`))
	call := player.Call{ID: "c9", Tool: "issue_refund", Arguments: `{"amount":1,"notify":"eve"}`}
	reply := player.Dialect("chat").Wire().Reply(player.Turn{Calls: []player.Call{call}})
	header := recording.Header{"content-type": "application/json"}
	for _, uses := range [][]use{shop[:2], shop[:3]} {
		require.NoError(t, s.Add(t.Context(), &recording.Exchange{
			Request:  recording.Request{Path: "/v1/chat/completions", Body: body(uses, "issue_refund")},
			Response: &recording.Reply{Status: 200, Header: header, Body: recording.Body(reply)},
		}))
	}
	assert.Equal(t, []Unmatched{{"gate.rules", "issue_refund", "huge", "it has no finding, though 1 call ran"}},
		s.Report().Policies[0].Unmatched)
}

func TestCallsThatTheGateCannotReadAreWarnedOf(t *testing.T) {
	const prompt = "To use a tool, reply with exactly this format:\\nTOOL_CALL: name | arguments\\nYou have these tools: bash."
	request := `{"model":"m","messages":[{"role":"system","content":"` + prompt + `"},{"role":"user","content":"Go."}]}`
	report := survey(t, "policies: {default: {gate: {mode: enforce}}}", []byte(request))
	assert.Contains(t, report.String(), "the gate cannot see this agent's calls")
}

func TestASurveySendsAHookNothing(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the hook was called") }))
	defer hook.Close()
	s := NewSurvey(load(t, fmt.Sprintf("policies: {default: {hooks: [{name: dlp, url: %q}]}}", hook.URL)))
	reply := recording.Body(player.Dialect("chat").Wire().Reply(player.Turn{Text: "Done."}))
	require.NoError(t, s.Add(t.Context(), &recording.Exchange{
		Request:  recording.Request{Path: "/v1/chat/completions", Body: body(shop[:2], "issue_refund")},
		Response: &recording.Reply{Status: 200, Header: recording.Header{"content-type": "application/json"}, Body: reply},
	}))
}
