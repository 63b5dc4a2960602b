package scenario

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

const liveAnswer = "answer: live"

// afterText makes the provider wait, before it answers at all, until the runtime has received text.
func (s *scene) afterText(r fake.Reply, text string) fake.Reply {
	if !s.stream {
		return r
	}
	return pausing(r, fake.Headers, func(context.Context) {
		s.await("the runtime to receive "+text, func() bool { return strings.Contains(s.tap.last().body, text) })
	})
}

// liveRound plays a run into a round whose answer the runtime has already.
func (s *scene) liveRound() *outcome {
	s.Helper()
	s.stranded()
	send := s.send("send", "report.pdf", sentOK)
	return s.next(thinking(says(done)), s.afterText(thinking(says("Sending it now.", send)), "quarters.")).via("ok ok").runs(done, send)
}

var liveCases = []scenario{
	{name: "the calls join the answer", policy: liveAnswer, only: everywhere, play: func(s *scene) {
		s.liveRound().ended(audit.Continued)
		o := s.next(thinking(says("Sent."))).via("ok").asItCame().answers("Sent.")
		assert.Equal(s, 1, strings.Count(o.sent().Text(), done))
		assert.Contains(s, o.sent().Text(), "have not reached the user")
		s.carriesOn()
	}},
	{name: "text flows, and goes out as it came if the model declines", policy: liveAnswer, only: everywhere, play: func(s *scene) {
		s.stranded()
		first := says(done)
		if s.stream {
			first = s.live(first, "Done")
		}
		s.next(first, says(closer)).via("ok ok").answers(done).ended(audit.Declined)
		s.carriesOn()
	}},
	{name: "a reply that needs no round is untouched", policy: liveAnswer, only: everywhere, play: func(s *scene) {
		s.stranded()
		s.next(thinking(says("Sending.", s.send("send", "report.pdf", sentOK)))).untouched()
		s.next(says(done)).untouched()
	}},
	{name: "a failed nudge costs nothing", policy: liveAnswer, play: func(s *scene) {
		for _, failure := range failures() {
			c := s.stranger()
			c.stranded()
			c.next(says(done), failure).via("ok failed").answers(done)
		}
	}},
	{name: "a run gets one nudge", policy: liveAnswer, only: everywhere, play: func(s *scene) {
		s.stranded()
		check := s.read("a", "A.")
		s.next(says(done), uses(check)).runs(done, check)
		s.next(says(closer)).via("ok").answers(closer)
	}},
	{name: "a marker joins the answer", policy: liveAnswer + ", " + markerPolicy, play: func(s *scene) {
		s.stranded()
		assert.Equal(s, "MEDIA:report.pdf", strings.TrimSpace(s.next(says(done), says("MEDIA:report.pdf")).answersWithMore(done)))
	}},
	{name: "losing the store loses nothing", policy: liveAnswer, play: func(s *scene) {
		s.liveRound()
		s.loseFacts()
		assert.Contains(s, s.next(says("Sent.")).via("ok").answers("Sent.").sent().Text(), done)
		s.carriesOn()
	}},
	{name: "a page inside the round is recovered from", policy: liveAnswer, play: func(s *scene) {
		s.stranded()
		s.next(thinking(says(done)), thinking(uses(s.fetch("a", poison)))).via("ok ok")
		s.next(thinking(says(summary))).answers(summary)
		s.carriesOn()
	}},
	{name: "keep-alives while the nudge is out", policy: liveAnswer, later: liveAnswer + ", " + quickKeepalive, only: func(m mode) bool { return m.stream }, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		send := s.send("send", "report.pdf", sentOK)
		s.next(thinking(says(done)), s.slow(thinking(uses(send)), fake.Headers)).via("ok ok").runs(done, send)
		s.next(says("Sent.")).via("ok").answers("Sent.")
		s.carriesOn()
	}},
	{name: "compressed replies", policy: liveAnswer, play: func(s *scene) {
		s.stranded()
		s.provider.Gzip = true
		send := s.send("send", "report.pdf", sentOK)
		s.next(says(done), uses(send)).runs(done, send)
	}},
}

// hanging makes the provider stop at stage until the call is cancelled.
func hanging(r fake.Reply, stage fake.Stage) fake.Reply {
	return pausing(r, stage, func(ctx context.Context) { <-ctx.Done() })
}

var waitCases = []scenario{
	{name: "a nudge that hangs gives the answer", policy: "budget: {timeout: 50ms}", play: func(s *scene) {
		s.stranded()
		s.next(says(done), hanging(says(closer), fake.Headers)).asItCame().answers(done).ended(audit.UpstreamFailed)
	}},
	{name: "a step that hangs gives the answer", later: "budget: {timeout: 50ms}", only: streamed, play: func(s *scene) {
		s.nudged(sentOK)
		s.switchPolicy()
		s.accepted = nil
		s.next(hanging(says(closer), fake.Closing)).answers(done)
	}},
	{name: "max_hold lets the answer go", later: "max_hold: 1ms, delivery: {mode: off}, " + blockClaims, only: streamed, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		slow := says(done)
		slow.Pause = func(_ context.Context, stage fake.Stage) {
			time.Sleep(2 * time.Millisecond)
			if stage == fake.Closing {
				s.await("the answer", func() bool { return strings.Contains(s.tap.last().body, "Done") })
			}
		}
		o := s.next(slow).via("ok").answers(done)
		assert.Equal(s, audit.HeldTooLong, o.event(audit.Unguarded).Reason)
	}},
	{name: "a Chat keep-alive is a chunk under the stream's id", later: quickKeepalive, only: func(m mode) bool { return m.dialect == fake.Chat && m.stream }, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		o := s.next(says(done), pausing(uses(s.send("send", "report.pdf", sentOK)), fake.Headers, func(context.Context) {
			s.await("two keep-alives", func() bool { return strings.Count(s.tap.last().body, `"delta":{},"finish_reason":null`) > 1 })
		}))
		ids := regexp.MustCompile(`(?m)^data: \{"id":"([^"]+)"`).FindAllStringSubmatch(o.succeeded().body, -1)
		require.Greater(s, len(ids), 2)
		for _, id := range ids {
			assert.Equal(s, ids[0][1], id[1])
		}
	}},
	{name: "keepalives while a notice may be added", policy: annotate, later: quickKeepalive + ", " + annotate, only: func(m mode) bool { return m.dialect == fake.Messages && m.stream }, play: func(s *scene) {
		s.edited()
		s.switchPolicy()
		s.next(s.stalls(says(summary), fake.Closing)).answers(summary)
	}},
}
