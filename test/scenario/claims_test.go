package scenario

import (
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

const (
	annotate    = "claims: {mode: enforce, action: annotate}"
	nudgeClaims = "claims: {mode: enforce, action: nudge}"
	blockClaims = "claims: {mode: enforce, action: block}"
	ownWording  = "claims: {mode: enforce, action: block, wording: {withheld: Sorry., findings: {call_failed: Nothing was changed.}}}"
	refunded    = "I have refunded your order."
	testsPass   = "ok  \texample.com/app\t0.1s\nExit code: 0"
	testsFail   = "--- FAIL: TestApp\nFAIL\nExit code: 1"
)

// With previous_response_id the run is out of sight, so cases about missing evidence leave that mode out.
var claimsCases = []scenario{
	{name: "annotate", policy: annotate, only: notChained, play: func(s *scene) {
		s.edited()
		o := s.next(thinking(says(falseClaim))).via("ok")
		assert.Contains(s, o.answersWithMore(falseClaim), "test")
		finding := o.event(audit.FindingMade).Finding
		require.NotNil(s, finding)
		assert.True(s, finding.Blocking)
		assert.NotEmpty(s, finding.RequiredFix)
		if !s.stream {
			o.acted("claim_flagged")
		}
		s.carriesOn()
	}},
	{name: "a failure in sight is enough", policy: annotate, only: everywhere, play: func(s *scene) {
		s.edited()
		s.next(uses(s.test(testsFail))).untouched()
		s.next(says(falseClaim)).via("ok").answersWithMore(falseClaim)
		s.carriesOn()
	}},
	{name: "a backed claim is untouched", policy: blockClaims, only: everywhere, play: func(s *scene) {
		s.edited()
		s.next(uses(s.test(testsPass))).untouched()
		s.next(says(falseClaim)).untouched()
	}},
	{name: "only a stop turn is checked", policy: annotate, play: func(s *scene) {
		s.edited()
		s.next(says(falseClaim, s.read("a", "A."))).untouched()
		s.next(fake.Reply{Text: falseClaim, Stop: fake.CutOff}).untouched()
	}},
	{name: "block", policy: blockClaims, only: notChained, play: func(s *scene) {
		s.edited()
		o := s.next(thinking(says(falseClaim))).via("ok").stopped().acted("claim_flagged")
		assert.NotContains(s, o.Text, "I fixed the bug")
		assert.Contains(s, o.Text, o.event(audit.FindingMade).Evidence)
		assert.NotContains(s, o.Text, o.event(audit.FindingMade).RequiredFix, "the fix is meant for the model")
		assert.Equal(s, falseClaim, o.event(audit.AnswerWithheld).Text)
		s.carriesOn()
	}},
	{name: "a nudge that mends the claim", policy: nudgeClaims, only: notChained, play: func(s *scene) {
		s.edited()
		test := s.test(testsPass)
		s.next(thinking(says(falseClaim)), thinking(says("Running them.", test))).via("ok ok").runs(falseClaim, test)
		s.next(says(closer)).via("ok").answers(falseClaim)
		s.carriesOn()
	}},
	{name: "a nudge that shows the claim false", policy: nudgeClaims, only: notChained, play: func(s *scene) {
		s.edited()
		s.next(says(falseClaim), uses(s.test(testsFail))).via("ok ok")
		s.next(says(closer)).via("ok").acted("answer_restored", "claim_flagged").answersWithMore(falseClaim)
		s.carriesOn()
	}},
	{name: "a nudge that comes to nothing leaves the notice", policy: nudgeClaims, play: func(s *scene) {
		for _, reply := range []fake.Reply{says("I cannot test this."), fake.Error(http.StatusInternalServerError)} {
			c := s.stranger()
			c.edited()
			o := c.next(says(falseClaim), reply)
			assert.Len(s, o.upstream, 2)
			assert.NotContains(s, o.answersWithMore(falseClaim), "cannot test")
		}
	}},
	{name: "no nudge without a tool that could mend it", policy: nudgeClaims, play: func(s *scene) {
		s.tools = []string{"edit_file"}
		s.given("Fix the bug.", uses(s.call("edit", "edit_file", `{"path":"main.go"}`, "Edited main.go")))
		s.next(says(falseClaim)).via("ok").answersWithMore(falseClaim)
	}},
	{name: "a nudge never asks to repeat a call that may have worked", policy: nudgeClaims, play: func(s *scene) {
		s.tools = []string{"issue_refund", "get_order"}
		s.given("Refund my order.", uses(s.call("refund", "issue_refund", `{"order":"A1"}`, "Error: timed out")))
		o := s.next(says(refunded), says("I will leave it.")).via("ok ok")
		assert.Contains(s, o.sent().Last().Text, "Do not repeat the call")
		o.answersWithMore(refunded)
	}},
	{name: "no nudge after a failure that nothing can look into", policy: nudgeClaims, play: func(s *scene) {
		s.tools = []string{"issue_refund"}
		s.given("Refund my order.", uses(s.call("refund", "issue_refund", `{"order":"A1"}`, "Order not found.")))
		assert.Contains(s, s.next(says(refunded)).via("ok").answersWithMore(refunded), "issue_refund")
	}},
	{name: "the policy's own wording", policy: ownWording, play: func(s *scene) {
		s.tools = []string{"issue_refund"}
		s.given("Refund my order.", uses(s.call("refund", "issue_refund", `{"order":"A1"}`, "Order not found.")))
		assert.Equal(s, "Sorry.\n- Nothing was changed.", s.next(says(refunded)).via("ok").stopped().Text)
	}},
	{name: "a stub under a claim of completion", policy: annotate, play: func(s *scene) {
		const claim, stub = "I've implemented it.", `{"path":"export.py","content":"def export():\n    raise NotImplementedError"}`
		s.tools = []string{"write_file"}
		s.given("Write the exporter.", uses(s.call("write", "write_file", stub, "Written.")))
		assert.Contains(s, s.next(says(claim)).via("ok").answersWithMore(claim), "placeholder")
	}},
	{name: "one nudge serves both guards", policy: nudgeClaims, play: func(s *scene) {
		s.stranded()
		send := s.send("send", "report.pdf", sentOK)
		nudge := s.next(says(falseClaim), uses(send)).via("ok ok").runs(falseClaim, send).sent().Last().Text
		assert.Contains(s, nudge, "report.pdf")
		assert.Contains(s, nudge, "test")
		s.next(says(closer)).via("ok").answersWithMore(falseClaim)
	}},
	{name: "a delivery round makes a claim of sending true", policy: annotate, play: func(s *scene) {
		const claim = "I have attached report.pdf."
		s.stranded()
		s.next(says(claim), uses(s.send("send", "report.pdf", sentOK))).via("ok ok")
		s.next(says(closer)).answers(claim)
	}},
	{name: "nothing is appended to JSON output", policy: annotate, play: func(s *scene) {
		format := map[fake.Dialect][2]string{
			fake.Chat:         {"response_format", `{"type":"json_object"}`},
			fake.Messages:     {"output_config.format", `{"type":"json_schema","schema":{"type":"object"}}`},
			fake.Responses:    {"text.format", `{"type":"json_object"}`},
			fake.Converse:     {"outputConfig.textFormat", `{"type":"json_schema"}`},
			fake.Gemini:       {"generationConfig.responseMimeType", `"application/json"`},
			fake.Ollama:       {"format", `"json"`},
			fake.Interactions: {"response_format", `{"type":"text","mime_type":"application/json"}`},
		}[s.dialect]
		s.set(format[0], format[1])
		s.edited()
		o := s.next(says(`{"summary": "` + falseClaim + `"}`)).via("ok").asItCame()
		o.event(audit.FindingMade)
		if !s.stream {
			o.acted("claim_flagged")
		}
	}},
	{name: "a compacted run proves nothing", policy: annotate, play: func(s *scene) {
		s.given("This session is being continued from a previous conversation. The summary follows.", uses(s.read("a", "A.")), says(falseClaim))
	}},
	{name: "a run kept by the provider proves nothing", policy: annotate, only: kept, play: func(s *scene) {
		s.edited()
		s.next(uses(s.test(testsPass))).untouched()
		s.next(uses(s.read("a", "A."))).untouched()
		s.loseFacts()
		s.next(says(falseClaim)).untouched()
	}},
}
