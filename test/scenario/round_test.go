package scenario

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

// roundCases are about what follows a nudge.
var roundCases = []scenario{
	{name: "the file is sent and the answer restored", only: everywhere, play: func(s *scene) {
		o := s.nudged(sentOK)
		if !s.stream { // a stream's headers have gone out with its first words
			o.acted("nudged")
		}
		asked := o.sent()
		require.Len(s, asked.Turns, 5)
		assert.Equal(s, done, asked.Turns[3].Text)
		assert.Equal(s, fake.User, asked.Last().Role)
		assert.Contains(s, asked.Last().Text, "report.pdf")
		assert.Equal(s, s.tools, asked.Tools)
		assert.Equal(s, []string{"report.pdf"}, o.event(audit.FinalNudge).Files)

		end := s.next(thinking(says(closer))).via("ok").answers(done).acted("answer_restored").ended(audit.Delivered)
		assert.Contains(s, end.event(audit.FinalNudgeResult).Text, closer)
		assert.NotContains(s, end.body, "above")
		assert.Empty(s, end.Thinking, "the answer is restored as text only")
		later := s.carriesOn().sent()
		assert.Equal(s, done, later.Turns[3].Text)
		if s.dialect != fake.Chat {
			assert.Equal(s, thinking(says(done)).Thinking, later.Turns[3].Thinking, "the spliced answer lost its reasoning")
			assert.Equal(s, o.upstream[1].Reply.Thinking, later.Turns[5].Thinking, "the calls lost their reasoning")
		}
	}},
	{name: "calls with no reasoning and parallel calls", only: everywhere, play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "a.pdf", "b.pdf")))
		a, b := s.send("a", "a.pdf", sentOK), s.send("b", "b.pdf", sentOK)
		s.next(says(done), says("Sending both.", a, b)).via("ok ok").runs(done, a, b)
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "all of its text is dropped", only: everywhere, play: func(s *scene) {
		s.nudged(sendFailed)
		again := s.send("again", "report.zip", sentOK)
		s.next(thinking(says("Let me zip it.", again))).via("ok").runs("", again)
		s.next(says(closer)).via("ok").answers(done).ended(audit.Delivered)
		s.carriesOn()
	}},
	{name: "its own stop is final", only: everywhere, play: func(s *scene) {
		s.stranded()
		more := s.render("more", "extra.pdf")
		s.next(says(done), uses(more)).runs(done, more)
		s.next(says(closer)).via("ok").answers(done).ended(audit.NotDelivered)
	}},
	{name: "each run has a nudge of its own", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.next(says(closer)).answers(done)
		s.tell("Now the slides.")
		s.next(thinking(uses(s.render("slides", "deck.pptx")))).via("ok")
		send := s.send("deck", "deck.pptx", sentOK)
		s.next(thinking(says("Twelve slides.")), thinking(uses(send))).via("ok ok").runs("Twelve slides.", send)
		s.next(says(closer)).via("ok").answers("Twelve slides.")
		s.carriesOn()
	}},
	{name: "max_steps ends it with no further call", policy: "delivery: {max_steps: 2}", only: everywhere, play: func(s *scene) {
		s.stranded()
		s.next(says(done), uses(s.read("a", "A."))).via("ok ok")
		s.next(uses(s.read("b", "B."))).via("ok")
		s.next().via("").answers(done).ended(audit.OutOfSteps)
		s.carriesOn()
	}},
	{name: "a blank answer gives way to the last text", play: func(s *scene) {
		s.stranded()
		send := s.send("send", "report.pdf", sentOK)
		s.next(fake.Reply{}, says("Sending.", send)).via("ok ok").runs("Sending.", send)
		s.next(says("Here is the report.")).via("ok").answers("Here is the report.")
		s.carriesOn()
	}},
	{name: "no round begins at the step limit", policy: "step_limit: 2", only: everywhere, play: func(s *scene) {
		s.stranded()
		s.doesNotNudge()
	}},
	{name: "a round ends at the step limit", policy: "step_limit: 3", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.next().via("").answers(done).ended(audit.Delivered)
		s.carriesOn()
	}},
	{name: "a round that has not delivered ends at the step limit", policy: "step_limit: 3", play: func(s *scene) {
		s.stranded()
		s.next(says(done), uses(s.read("a", "A."))).via("ok ok")
		s.next().via("").answers(done).ended(audit.OutOfSteps)
		s.carriesOn()
	}},
	{name: "so does a live one", policy: "step_limit: 3, answer: live", play: func(s *scene) {
		s.nudged(sendFailed)
		s.next(uses(s.send("again", "report.pdf", sentOK))).via("ok").answers(done).ended(audit.OutOfSteps)
	}},
	{name: "a run that is past the step limit has another", policy: "step_limit: 1", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.next(says(closer)).via("ok").answers(done)
	}},
	{name: "a marker is added to the answer", policy: markerPolicy, only: everywhere, play: func(s *scene) {
		s.stranded()
		o := s.next(thinking(says(done)), says("Sorry, here:\nMEDIA:report.pdf")).via("ok ok")
		assert.Equal(s, "MEDIA:report.pdf", strings.TrimSpace(o.answersWithMore(done)))
		s.carriesOn()
	}},
	{name: "a marker in a dropped step is kept", policy: markerPolicy, play: func(s *scene) {
		s.stranded()
		check := s.read("a", "A.")
		s.next(says(done), says("MEDIA:report.pdf\nLet me check it.", check)).runs(done, check)
		assert.Equal(s, "MEDIA:report.pdf", strings.TrimSpace(s.next(says(closer)).answersWithMore(done)))
	}},
	{name: "text alone in reply gives the original", only: everywhere, play: func(s *scene) {
		s.stranded()
		s.next(thinking(says(done)), says(closer)).via("ok ok").asItCame().answers(done).ended(audit.Declined)
		assert.NotContains(s, s.carriesOn().sent().Text(), closer)
	}},
	{name: "a failed nudge call gives the original", play: func(s *scene) {
		for _, failure := range append(failures(), fake.Error(http.StatusUnauthorized)) {
			c := s.stranger()
			c.stranded()
			c.next(says(done), failure).via("ok failed").asItCame().answers(done).ended(audit.UpstreamFailed)
		}
	}},
	{name: "a nudge call that breaks off in its calls gives the original", only: streamed, play: func(s *scene) {
		s.stranded()
		broken := uses(s.send("send", "report.pdf", sentOK))
		broken.Fail = &fake.Failure{At: fake.Closing, Drop: true}
		s.next(says(done), broken).via("ok failed").asItCame().answers(done)
	}},
	{name: "a later failure gives the answer", only: everywhere, play: func(s *scene) {
		for _, failure := range failures() {
			c := s.stranger()
			c.nudged(sentOK)
			c.next(failure).via("failed").answers(done).acted("answer_restored")
			c.carriesOn()
		}
	}},
	{name: "a later cut-off gives the answer", play: func(s *scene) {
		s.nudged(sentOK)
		s.next(fake.Reply{Text: "As I", Stop: fake.CutOff}).via("ok").answers(done)
	}},
	{name: "a later block for good gives the answer", play: func(s *scene) {
		s.nudged(poison)
		s.next().via("blocked").answers(done)
	}},
	{name: "a later block is recovered from", play: func(s *scene) {
		s.stranded()
		s.next(thinking(says(done)), thinking(uses(s.fetch("a", poison)))).via("ok ok")
		send := s.send("send", "report.pdf", sentOK)
		s.next(thinking(says("Sending.", send))).via("blocked probe ok").runs("", send)
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "a recovered request is nudged", only: everywhere, play: func(s *scene) {
		s.given("Write it.", thinking(uses(s.render("make", "report.pdf"), s.fetch("a", poison))))
		send := s.send("send", "report.pdf", sentOK)
		s.next(thinking(says(done)), thinking(uses(send))).via("blocked probe ok ok").runs(done, send)
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "a later authentication error passes through", play: func(s *scene) {
		s.nudged(sentOK)
		s.next(fake.Error(http.StatusUnauthorized)).via("failed").asItCame().fails(http.StatusUnauthorized)
		s.next(says(closer)).via("ok").answers(done)
	}},
	{name: "a line says that every try failed", only: everywhere, play: func(s *scene) {
		s.nudged(sendFailed)
		line := s.next(says(closer)).via("ok").ended(audit.DeliveryFailed).answersWithMore(done)
		assert.NotContains(s, line, closer)
		s.carriesOn()
	}},
	{name: "a terminal tool takes the answer with it", policy: "delivery: {terminal_tools: [send_attachments]}", only: everywhere, play: func(s *scene) {
		s.stranded()
		send := s.send("send", "report.pdf", sentOK)
		s.next(thinking(says(done)), thinking(says("Sending.", send))).via("ok ok").runs(done, send)
		s.carriesOn()
	}},
	{name: "the user breaks it off", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.tell("Wait, what time is it?")
		s.next(says("It is noon.")).via("ok").asItCame().answers("It is noon.")
		s.carriesOn()
	}},
	{name: "input tokens are never summed", only: everywhere, play: func(s *scene) {
		s.stranded()
		first, second, third := says(done), uses(s.send("send", "report.pdf", sentOK)), says(closer)
		first.InputTokens, second.InputTokens, third.InputTokens = 100_000, 100_050, 100_100
		assert.Contains(s, []int{100_000, 100_050}, s.next(first, second).succeeded().inputTokens)
		assert.Contains(s, []int{100_000, 100_100}, s.next(third).answers(done).inputTokens)
	}},
	{name: "compressed replies", play: func(s *scene) {
		s.stranded()
		s.provider.Gzip = true
		send := s.send("send", "report.pdf", sentOK)
		s.next(says(done), uses(send)).runs(done, send)
		s.next(says(closer)).answers(done)
	}},
	{name: "an answer that the guardrail blocks as input", play: func(s *scene) {
		s.stranded()
		s.next(says(done + " " + trigger)).via("ok blocked").asItCame()
	}},
	{name: "a held answer that copies a page is cleared but still restored", play: func(s *scene) {
		const copied = "Done. It says " + trigger + "."
		s.provider.Guardrail = nil
		s.given("Write it.", uses(s.fetch("a", poison)), uses(s.render("make", "report.pdf")))
		s.next(thinking(says(copied)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("ok ok")
		s.provider.Guardrail = fake.Forbid(trigger)
		s.next(says(closer)).via("blocked probe blocked probe probe probe blocked probe ok").answers(copied)
	}},
	{name: "any text survives", only: everywhere, play: func(s *scene) {
		const awkward = "Fertig: \"größer\" <b>&</b> \\n 😀\u2028\n\ndata: [DONE]x\r\n\ttab"
		s.stranded()
		s.next(says(awkward), uses(s.send("send", "report.pdf", sentOK))).via("ok ok")
		assert.Equal(s, awkward, s.next(says(closer)).answers(awkward).sent().Turns[3].Text)
	}},
}

// failures are the ways in which an upstream call can come to nothing.
func failures() []fake.Reply {
	return []fake.Reply{
		fake.Error(http.StatusTooManyRequests),
		fake.Error(http.StatusInternalServerError),
		{Fail: &fake.Failure{Drop: true}},
		{Text: closer, Fail: &fake.Failure{At: fake.Closing, Drop: true}},
		{Text: closer, Fail: &fake.Failure{At: fake.Closing, Status: 500, Message: "Overloaded"}},
		{Fail: new(flagged(fake.Headers))},
	}
}
