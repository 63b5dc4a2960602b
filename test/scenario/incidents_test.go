package scenario

import (
	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/fake"
)

// incidents are failures seen in production, under the default policy.
var incidents = []scenario{
	{name: "research", play: research},
	{name: "research with an offer", policy: offerPost, play: research},
	{name: "video", only: everywhere, play: func(s *scene) {
		video := fake.Video()
		s.perform(video)
		s.finish().answers(video.Answer)
		calls := s.held.Calls()
		if assert.Len(s, calls, 2) {
			assert.Equal(s, `send_attachments{"ids":["launch.mp4"]}`, signature(calls[1]))
		}
		s.carriesOn()
	}},
	{name: "a page cache draws no nudge", only: everywhere, play: func(s *scene) {
		scratch := fake.Scratch("cache/fares.html")
		s.perform(scratch)
		s.finish().untouched().answers(scratch.Answer)
	}},
	{name: "the reply to a needless nudge never replaces the answer", only: everywhere, play: func(s *scene) {
		scratch := fake.Scratch("fares.json")
		s.perform(scratch)
		s.finish().via("ok ok").asItCame().answers(scratch.Answer)
	}},
}

func research(s *scene) {
	incident := fake.Research()
	s.perform(incident)
	s.finish().via("blocked probe probe probe blocked probe probe probe probe probe ok").answers(incident.Answer).shows(aside, aside, aside).acted("recovered")
	s.carriesOn()
}
