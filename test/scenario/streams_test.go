package scenario

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/fake"
)

const (
	// quickKeepalive is for a case's later policy. Under it a busy machine would add keep-alives to the
	// replies that set the scene, which must come byte for byte.
	quickKeepalive = "keepalive: 10ms"
	allEnforcing   = "finish: {mode: enforce}, claims: {mode: enforce, action: nudge}, gate: {mode: enforce}"
	// leak is how long something wrongly released is given to show. A slow machine can only hide a fault.
	leak = 40 * time.Millisecond
)

// live makes the provider wait, before it closes the reply, until the runtime has received text.
func (s *scene) live(r fake.Reply, text string) fake.Reply {
	return pausing(r, fake.Closing, func(context.Context) {
		s.await("the runtime to receive "+text, func() bool { return strings.Contains(s.tap.last().body, text) })
	})
}

// withheld checks, just before the reply closes, that the runtime has not received text.
func (s *scene) withheld(r fake.Reply, text string) fake.Reply {
	return pausing(r, fake.Closing, func(context.Context) {
		time.Sleep(leak)
		assert.NotContains(s, s.tap.last().body, text, "released too early")
	})
}

// slow makes the provider wait, before stage, until the runtime has had two keepalives.
func (s *scene) slow(r fake.Reply, stage fake.Stage) fake.Reply {
	return pausing(r, stage, func(context.Context) {
		for range 2 {
			before := s.signsOfLife()
			s.await("a keep-alive", func() bool { return s.signsOfLife() > before })
		}
	})
}

// stalls makes the provider stop before stage, until the runtime has had the keepalive that upstream's
// last event has earned. No other may follow, or the runtime could not tell that upstream is dead.
func (s *scene) stalls(r fake.Reply, stage fake.Stage) fake.Reply {
	return pausing(r, stage, func(context.Context) {
		s.await("a keep-alive", func() bool { return s.signsOfLife() > 0 })
		s.await("the keep-alives to stop", func() bool {
			before := s.signsOfLife()
			time.Sleep(leak)
			return s.signsOfLife() == before
		})
	})
}

// signsOfLife counts bytes, or parsed events for Responses, where Codex ignores comments.
func (s *scene) signsOfLife() int {
	if s.dialect == fake.Responses {
		return strings.Count(s.tap.last().body, "data:")
	}
	return len(s.tap.last().body)
}

// hangUp makes the runtime leave when the reply reaches stage. It returns a check that upstream noticed.
func (s *scene) hangUp(r fake.Reply, stage fake.Stage) (fake.Reply, func()) {
	ctx, leave := context.WithCancel(s.ctx)
	s.ctx = ctx
	noticed := make(chan bool, 1)
	return pausing(r, stage, func(upstream context.Context) {
		leave()
		select {
		case <-upstream.Done():
			noticed <- true
		case <-time.After(patience):
			noticed <- false
		}
	}), func() { assert.True(s, <-noticed, "the upstream call was not cancelled") }
}

var streamCases = []scenario{
	{name: "text flows when no guard can act", only: streamed, play: func(s *scene) {
		s.given("Hello.", s.live(says(summary), "Here is"))
	}},
	{name: "text flows once recovery is out of the question", only: streamed, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), s.live(says(summary), "Here is"))
	}},
	{name: "a retry flows", only: streamed, play: func(s *scene) {
		s.poisoned()
		s.next(s.live(says(summary), "Here is")).via("blocked probe ok").answers(summary)
	}},
	{name: "a retry with an offer waits for its end", policy: offerPost, only: streamed, play: func(s *scene) {
		s.poisoned()
		s.next(s.withheld(says(summary), "Here is")).answers(summary)
	}},
	{name: "text flows though it may be nudged", policy: allEnforcing, only: streamed, play: func(s *scene) {
		s.stranded()
		s.next(s.live(says(done), "Done"), says(closer)).answers(done)
	}},
	{name: "a call flows though text might have been nudged", only: streamed, play: func(s *scene) {
		s.stranded()
		send := s.send("send", "report.pdf", sentOK)
		s.next(s.live(says("Sending.", send), "send_attachments")).untouched().runs("Sending.", send)
	}},
	{name: "only the close waits for a notice", policy: annotate, only: streamed, play: func(s *scene) {
		s.edited()
		s.next(s.live(says(falseClaim), "I fixed")).answersWithMore(falseClaim)
	}},
	{name: "an answer that may be blocked waits for its end", policy: blockClaims, only: streamed, play: func(s *scene) {
		s.edited()
		s.next(s.withheld(says(summary), "Here is")).untouched()
	}},
	{name: "shadow delays nothing", policy: shadow, only: streamed, play: func(s *scene) {
		s.stranded()
		s.next(s.live(says(done), "Done")).untouched()
	}},

	{name: "keep-alives through a whole round", later: quickKeepalive, only: func(m mode) bool { return m.stream }, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		send := s.send("send", "report.pdf", sentOK)
		s.next(thinking(says(done)), s.slow(thinking(uses(send)), fake.Headers)).via("ok ok").runs(done, send)
		s.next(s.slow(says(closer), fake.Closing)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "keep-alives before the original answer", later: quickKeepalive, only: func(m mode) bool { return m.stream }, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		s.next(thinking(says(done)), s.slow(fake.Error(http.StatusInternalServerError), fake.Headers)).via("ok failed").answers(done)
		s.carriesOn()
	}},
	{name: "keep-alives before a call that ends the wait", later: quickKeepalive + ", " + blockClaims, only: streamed, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		send := s.send("send", "report.pdf", sentOK)
		s.next(s.stalls(says("Sending.", send), fake.Calling)).via("ok").runs("Sending.", send)
	}},
	{name: "keep-alives while deltas trickle in", later: quickKeepalive + ", " + blockClaims, only: streamed, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		steady := says(done)
		steady.Pause = func(_ context.Context, stage fake.Stage) {
			time.Sleep(8 * time.Millisecond)
			if stage == fake.Closing {
				s.await("a keep-alive", func() bool { return s.signsOfLife() > 0 })
			}
		}
		s.next(steady, says(closer)).answers(done)
	}},
	{name: "no keep-alive while a block may need its status", later: quickKeepalive, only: streamed, play: func(s *scene) {
		s.provider.Block = &presidio
		s.hopeless()
		s.switchPolicy()
		s.provider.Intercept = func(*fake.Request) *fake.Reply {
			time.Sleep(leak)
			return nil
		}
		s.next().via("blocked probe blocked").gaveUp()
	}},
	{name: "keep-alives after a recovery", later: quickKeepalive, only: func(m mode) bool { return m.stream }, play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "report.pdf"), s.fetch("a", poison)))
		s.switchPolicy()
		s.next(says(done), s.slow(says(closer), fake.Headers)).via("blocked probe ok ok").answers(done)
		s.carriesOn()
	}},
	{name: "keep-alives before a blocked claim", policy: blockClaims, later: quickKeepalive + ", " + blockClaims, only: streamed, play: func(s *scene) {
		s.edited()
		s.switchPolicy()
		assert.NotContains(s, s.next(s.stalls(says(falseClaim), fake.Closing)).stopped().Text, "I fixed the bug")
		s.carriesOn()
	}},
	{name: "after a 200 a failure is an error event", later: quickKeepalive + ", " + blockClaims, only: streamed, play: func(s *scene) {
		s.stranded()
		s.switchPolicy()
		failing := fake.Reply{Text: done, Fail: &fake.Failure{At: fake.Closing, Status: 500, Message: "Overloaded"}}
		assert.ErrorContains(s, s.next(s.stalls(failing, fake.Closing)).via("failed").fails(http.StatusOK).err, "Overloaded")
	}},
	{name: "a cut stream never looks complete", only: streamed, play: func(s *scene) {
		cut := fake.Reply{Text: done, Fail: &fake.Failure{At: fake.Closing, Drop: true}}
		s.tell("Hello.")
		assert.Error(s, s.next(cut).via("failed").err)
		held := s.another()
		held.stranded()
		assert.Error(s, held.next(cut).via("failed").err)
	}},
}
