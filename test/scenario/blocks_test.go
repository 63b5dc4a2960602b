package scenario

import (
	"net/http"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

var blockCases = []scenario{
	{name: "as a 500", play: recoversFrom(presidio)},
	{name: "with a generic code", play: recoversFrom(fake.Failure{Status: 400, Message: "Content Exists Risk"})},
	{name: "as a 200", only: func(m mode) bool { return !m.stream && m.history == resent }, play: recoversFrom(
		fake.Failure{Status: 200, Body: `{"error":{"code":"content_policy_violation","message":"Stopped."}}`})},
	{name: "inside a stream", only: func(m mode) bool { return m.stream && m.dialect != fake.Gemini }, play: recoversFrom(flagged(fake.Content))},
	{name: "compressed", play: func(s *scene) {
		s.poisoned()
		s.provider.Gzip = true
		s.next(says(summary)).via("blocked probe ok").answers(summary)
	}},
	{name: "of a compressed request", play: func(s *scene) {
		s.tap.zstd = true
		s.poisoned()
		s.next(says(summary)).via("blocked probe ok").answers(summary)
		s.carriesOn()
	}},
	{name: "known to an operator's signature", policy: `recovery: {signatures: [{name: house, action: recover, status: [500], path: [error.message, message, error], pattern: house rules}]}`,
		play: recoversFrom(fake.Failure{Status: 500, Message: "Not permitted by house rules"})},

	{name: "that must not be retried", play: func(s *scene) {
		s.poisoned()
		for _, code := range []string{"cyber_policy", "bio_policy", "misalignment_policy_violation"} {
			s.provider.Block = &fake.Failure{Status: 400, Body: `{"error":{"code":"` + code + `","message":"Content blocked: flagged."}}`}
			assert.Equal(s, audit.Final, s.next().via("blocked").asItCame().event(audit.GuardBlock).Outcome)
		}
	}},
	{name: "on the output", play: passesOn(fake.Failure{Status: 400, Message: "Output blocked by content filtering policy"})},
	{name: "that is only an invalid argument", play: passesOn(fake.Failure{Status: 400, Message: "Request contains an invalid argument."})},
	{name: "that is the model's refusal", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		assert.Equal(s, fake.Refused, s.next(fake.Reply{Stop: fake.Refused}).via("ok").asItCame().succeeded().stop)
	}},
	{name: "after content has gone out", only: streamed, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.next(fake.Reply{Text: summary, Fail: new(flagged(fake.Closing))}).via("failed").asItCame().fails(http.StatusOK)
	}},
	{name: "is not retried by the SDK once recovery gives up", only: in(fake.Chat, fake.Messages, fake.Responses), play: func(s *scene) {
		s.retries, s.provider.Block = 2, &presidio
		s.hopeless()
		s.next().via("blocked probe blocked").gaveUp()
	}},
}

var presidio = fake.Failure{Status: 500, Message: "Blocked entity detected: CREDIT_CARD by Guardrail: pii."}

func flagged(at fake.Stage) fake.Failure {
	return fake.Failure{At: at, Status: 400, Code: "invalid_prompt", Message: "Invalid prompt: your prompt was flagged as potentially violating our usage policy."}
}

func recoversFrom(block fake.Failure) func(*scene) {
	return func(s *scene) {
		s.provider.Block = &block
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		s.next(says(summary)).via("blocked probe probe ok").answers(summary).shows(aside, "Page B.").acted("recovered")
	}
}

func passesOn(block fake.Failure) func(*scene) {
	return func(s *scene) {
		s.provider.Block = &block
		s.poisoned()
		s.next().via("blocked").asItCame().fails(block.Status)
	}
}
