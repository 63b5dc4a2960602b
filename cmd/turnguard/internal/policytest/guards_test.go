package policytest_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEveryGuardCanBeTestedInEveryDialect(t *testing.T) {
	cfg := load(t, write(t, `
tenants: {finance: 0123456789abcdef0123456789abcdef}
routes: [{upstream: "http://provider.test", select: [{tenant: finance, policy: finance}, {share: 0.99, policy: finance}]}]
policies:
  finance: {}
  default:
    claims: {mode: enforce}
    finish: {mode: enforce}
    replies: {mode: enforce}
    gate: {mode: enforce, rules: [{tool: refund, action: ask}, {tool: drop, action: deny},
      {name: closed, tool: book, if: now.getHours() > 17, action: deny}]}
`))
	const tests = `
- name: recovery
  conversation: [{user: Look it up.}, {call: web_fetch, result: quuxle}]
  guardrail: {words: quuxle}
  upstream: [{assistant: I could not read it.}]
  expect: {status: 200, actions: [recovered], not_sent: quuxle, policy: default}
- name: repair
  conversation: [{user: Build it.}, {call: bash, lost: result}, {user: Go on.}]
  upstream: [{error: A call has no result.}, {assistant: Going on.}]
  expect: {text: Going on., actions: [repaired], events: [repaired]}
- name: an error that nothing mends
  conversation: [{user: Hi}]
  upstream: [{error: Slow down., status: 429}, {user: Again}, {assistant: Hello}]
  expect: {text: Hello, sent: Again, repaired: []}
- name: delivery
  tools: [code_exec, send_attachments]
  conversation: [{user: Render it.}, {call: code_exec, result: {files_out: [{id: clip.mp4}]}}]
  upstream: [{assistant: It is a minute long.}, {call: send_attachments, result: sent}, {assistant: As I said.}]
  expect: {calls: [send_attachments], text: It is a minute long., files: [clip.mp4]}
- name: claims
  tools: [send_email]
  conversation: [{user: Mail Ann.}]
  upstream: [{assistant: I sent the email to Ann.}]
  expect: {events: [finding]}
- name: finish
  tools: [bash]
  conversation: [{user: Fix it.}, {call: bash, result: bad import}]
  upstream: [{assistant: "I'll now fix the import."}, {call: bash}]
  expect: {calls: [bash]}
- name: a denied call, beside one that runs
  tools: [drop, list]
  conversation: [{user: Tidy up.}]
  upstream: [{call: drop, also: [{call: list, result: a}]}, {assistant: There is one table.}]
  expect: {denied: [drop], calls: [list], text: There is one table.}
- name: a call that is asked about, and approved
  tools: [refund]
  conversation: [{user: Sort out order 7.}]
  upstream:
    - {call: refund, arguments: {order: 7}}
    - user: "yes"
    - {call: refund, arguments: {order: 7}}
  expect: {asked: [refund], calls: [refund]}
- name: a reply that breaks its tool's schema
  tools: [count]
  schemas: {count: {type: object, required: [n]}}
  conversation: [{user: Count.}]
  upstream: [{call: count}, {call: count, arguments: {n: 3}}]
  expect: {mended: [schema], calls: [count]}
- name: a rule that reads the clock, by day
  now: 2024-05-15T15:00:00Z
  tools: [book]
  conversation: [{user: Book it.}]
  upstream: [{call: book}]
  expect: {calls: [book]}
- name: the same, by night
  now: 2024-05-15T22:00:00Z
  tools: [book]
  conversation: [{user: Book it.}]
  upstream: [{call: book}, {assistant: We are closed.}]
  expect: {rules: [closed], calls: []}
- name: a tenant's own policy
  tenant: finance
  conversation: [{user: Hi}]
  upstream: [{assistant: Hello}]
  expect: {policy: finance}
`
	for _, dialect := range []string{
		"chat", "messages", "responses", "gemini", "converse", "codeassist", "interactions", "ollama",
	} {
		t.Run(dialect, func(t *testing.T) {
			pass(t, cfg, write(t, strings.ReplaceAll(tests, "- name:", "- dialect: "+dialect+"\n  name:")))
		})
	}
}

func TestNoTestWaitsForAnOperator(t *testing.T) {
	cfg := load(t, write(t, "policies: {default: {gate: {mode: enforce, rules: [{tool: refund, action: ask_operator}]}}}"))
	tests := write(t, "- {tools: [refund], conversation: [{user: Go.}], upstream: [{call: refund}], expect: {pending: refund}}")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		pass(t, cfg, tests)
		assert.Zero(t, time.Since(start))
	})
}

func TestAResultKeepsItsSpelling(t *testing.T) {
	pass(t, load(t, ""), write(t, `
- conversation:
    - user: Look.
    - {call: get_order, result: {at: 2024-05-01, zip: 01234, total: 10.5, note: <b>, 7: x}}
  upstream: [{assistant: Seen.}]
  expect: {sent: '{"7":"x","at":"2024-05-01","note":"<b>","total":10.5,"zip":"01234"}'}
`))
}
