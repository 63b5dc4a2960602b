package scenario

import (
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
)

var relayCases = []scenario{
	{name: "a clean conversation is untouched", policy: annotate, only: everywhere, play: func(s *scene) {
		s.given("Look it up.", thinking(says("Looking.", s.fetch("a", "Page A."), s.read("b", "Notes."))), thinking(says(summary)))
		s.given("Thanks.", says("You are welcome."))
	}},
	{name: "unknown headers and fields survive every kind of call", play: func(s *scene) {
		s.tap.header.Set("Anthropic-Beta", "invented-2031-01-01")
		s.set("invented", `{"big":12345678901234567890,"odd":1.50}`)
		s.given("Write it.", uses(s.render("make", "report.pdf"), s.fetch("a", poison)))
		for _, x := range s.next(says(done), says(closer)).via("blocked probe ok ok").upstream {
			assert.Equal(s, "invented-2031-01-01", x.Header.Get("Anthropic-Beta"))
			assert.Equal(s, `{"big":12345678901234567890,"odd":1.50}`, gjson.Get(x.Body, "[invented,request.invented].0").Raw)
		}
	}},
	{name: "hanging up before the headers cancels upstream", play: func(s *scene) {
		s.tell("Hello.")
		reply, noticed := s.hangUp(says(summary), fake.Headers)
		s.next(reply)
		noticed()
	}},
	{name: "hanging up in mid-stream cancels upstream", only: streamed, play: func(s *scene) {
		s.tell("Hello.")
		reply, noticed := s.hangUp(says(summary), fake.Closing)
		s.next(reply)
		noticed()
	}},
	{name: "hanging up cancels a nudge call", play: func(s *scene) {
		s.stranded()
		reply, noticed := s.hangUp(says(closer), fake.Headers)
		s.next(says(done), reply).via("ok ok")
		noticed()
	}},
}
