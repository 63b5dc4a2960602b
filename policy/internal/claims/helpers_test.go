package claims_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	seam "github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/policy/internal/claims"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
)

// Sets of tools on offer.
const (
	office = "send_email search_emails create_event update_event delete_event list_events create_file share_file delete_file " +
		"read_file search_files post_message add_member_to_channel create_ticket web_search"
	bank   = "get_balance list_transactions send_money schedule_payment update_profile freeze_card read_file"
	shop   = "get_order cancel_order return_items exchange_items update_order_address update_account issue_refund transfer_to_agent"
	travel = "search_flights get_booking book_flight cancel_booking update_booking_flight update_booking_bags reserve_hotel create_event send_email"
	coder  = "bash read_file write_file edit_file grep todo_write"
)

func compile(settings string) (*claims.Guard, error) {
	p, err := policy.Parse([]byte("claims: " + settings))
	if err != nil {
		return nil, err
	}
	return seam.Find[*claims.Guard](p.Guards(nil, nil)), nil
}

func guard(t testing.TB, settings string) *claims.Guard {
	t.Helper()
	if settings == "" {
		return seam.Find[*claims.Guard](policy.Default().Guards(nil, nil))
	}
	g, err := compile(settings)
	require.NoError(t, err)
	return g
}

// turn is a request, and the answer to it.
type turn struct {
	request *seam.Request
	*seam.Reply
}

func (in turn) findings(g *claims.Guard) []audit.Finding {
	findings, _, _ := g.Check(in.request, in.Reply, false)
	return findings
}

func (in turn) mendable(g *claims.Guard) bool {
	_, _, mendable := g.Check(in.request, in.Reply, false)
	return mendable
}

func documentFindings(g *claims.Guard, text string) []audit.Finding {
	findings, _ := g.VerifyDocument(text)
	return findings
}

// history builds a run from steps: "user: text", "agent: text", "$ command => result", or "tool {arguments} => result".
// Arguments and results may be left out.
func history(t testing.TB, tools string, steps ...string) turn {
	t.Helper()
	if len(steps) == 0 || !strings.HasPrefix(steps[0], "user: ") {
		steps = append([]string{"user: Please handle this."}, steps...)
	}
	var messages, offered []string
	for i, step := range steps {
		if text, ok := strings.CutPrefix(step, "user: "); ok {
			messages = append(messages, rawjson.Object("role", `"user"`, "content", rawjson.Quote(text)))
			continue
		}
		if text, ok := strings.CutPrefix(step, "agent: "); ok {
			messages = append(messages, rawjson.Object("role", `"assistant"`, "content", rawjson.Quote(text)))
			continue
		}
		use, result, ok := strings.Cut(step, " => ")
		if !ok {
			result = "done"
		}
		tool, arguments, _ := strings.Cut(use, " ")
		if tool == "$" {
			tool, arguments = "bash", rawjson.Object("command", rawjson.Quote(arguments))
		}
		id := fmt.Sprintf(`"c%d"`, i)
		call := rawjson.Object("id", id, "function", rawjson.Object("name", rawjson.Quote(tool), "arguments", rawjson.Quote(arguments)))
		messages = append(messages,
			rawjson.Object("role", `"assistant"`, "tool_calls", rawjson.Array(call)),
			rawjson.Object("role", `"tool"`, "tool_call_id", id, "content", rawjson.Quote(result)))
	}
	for name := range strings.FieldsSeq(tools) {
		offered = append(offered, rawjson.Object("function", rawjson.Object("name", rawjson.Quote(name))))
	}
	request, err := dialect.Read(chat.Dialect{}, []byte(rawjson.Object("tools", rawjson.Array(offered...), "messages", rawjson.Array(messages...))))
	require.NoError(t, err)
	r := policy.Default().Guards(nil, nil).NewRequest(&request.Transcript, func(string) string { return "" })
	return turn{r, &seam.Reply{Kind: seam.Answer}}
}

func write(path, content string) string {
	return "write_file " + rawjson.Object("path", rawjson.Quote(path), "content", rawjson.Quote(content))
}

func edit(path, before, after string) string {
	return "edit_file " + rawjson.Object("path", rawjson.Quote(path), "old_string", rawjson.Quote(before), "new_string", rawjson.Quote(after))
}

// example is an answer, the tools on offer and the steps before it.
type example struct {
	answer, tools string
	steps         []string
}

func say(answer, tools string, steps ...string) example { return example{answer, tools, steps} }

func (e example) input(t testing.TB) turn {
	in := history(t, e.tools, e.steps...)
	in.Text = e.answer
	return in
}

func (e example) check(t testing.TB, g *claims.Guard) []audit.Finding {
	return e.input(t).findings(g)
}

func categories(findings []audit.Finding) string {
	var names []string
	for _, f := range findings {
		if !strings.Contains(strings.Join(names, " "), f.Category) {
			names = append(names, f.Category)
		}
	}
	return strings.Join(names, " ")
}

// expect checks that each example has findings of just these categories.
func expect(t *testing.T, settings string, want fault.Category, examples ...example) {
	t.Helper()
	g := guard(t, settings)
	for _, e := range examples {
		in := e.input(t)
		if findings, decisions, _ := g.Check(in.request, in.Reply, true); categories(findings) != string(want) {
			var rules []string
			for _, d := range decisions {
				rules = append(rules, d.Rule)
			}
			t.Errorf("%q after %q: want [%s], got [%s] by %s", e.answer, e.steps, want, categories(findings), rules)
		}
	}
}

const nothing fault.Category = ""
