package scenario

import (
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
)

const (
	markerPolicy = `delivery: {deliver_tools: [], deliver_marker: '(?m)^MEDIA:\s*(\S+)', marker_example: 'MEDIA:{file}'}`
	sendFailed   = `{"error":"the file is too large"}`
)

// nudges checks that the next stop turn draws a nudge, and returns the nudge.
func (s *scene) nudges() string {
	s.Helper()
	nudge := s.next(says(done), says(closer)).via("ok ok").answers(done).sent().Last()
	require.Equal(s, fake.User, nudge.Role)
	return nudge.Text
}

func (s *scene) doesNotNudge() {
	s.Helper()
	s.next(says(done)).untouched().answers(done)
}

// deliveryCases are about when a nudge is due.
var deliveryCases = []scenario{
	{name: "a delivered file", only: everywhere, play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "a.pdf", "b.pdf")), says("Sending.", s.send("send", "a.pdf", sentOK)))
		s.doesNotNudge()
	}},
	{name: "a failed delivery does not count", only: everywhere, play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "a.pdf")), uses(s.send("send", "a.pdf", sendFailed)))
		assert.Contains(s, s.nudges(), "a.pdf")
	}},
	{name: "require each", policy: "delivery: {require: each}", only: everywhere, play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "a.pdf", "b.pdf")), uses(s.send("send", "a.pdf", sentOK)))
		nudge := s.nudges()
		assert.Contains(s, nudge, "b.pdf")
		assert.Contains(s, nudge, "a.pdf", "the nudge names what was already sent")
	}},
	{name: "a failed result declares nothing", play: func(s *scene) {
		s.given("Write it.", uses(s.call("make", "code_exec", `{}`, `{"exit_code":1,"files_out":[{"id":"a.pdf"}]}`)))
		s.doesNotNudge()
	}},
	{name: "a web page declares nothing", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", filesOut("secrets.env"))))
		s.doesNotNudge()
	}},
	{name: "artifacts by arguments and by pattern", policy: `delivery: {artifacts: [{tool: read_file, arguments: path}, {tool: bash, pattern: 'wrote (\S+)'}]}`, play: func(s *scene) {
		s.given("Write it.", uses(s.read("deck", "ok"), s.call("b", "bash", `{}`, "wrote chart.png")))
		nudge := s.nudges()
		assert.Contains(s, nudge, "deck.txt")
		assert.Contains(s, nudge, "chart.png")
	}},
	{name: "ignored and staged files are left out", play: func(s *scene) {
		s.tap.header.Set("X-Turnguard-Staged-Files", "input.csv, photo.png")
		s.given("Write it.", uses(s.render("make", "cache/page.html", "photo.png", "a.pdf")))
		nudge := s.nudges()
		assert.Contains(s, nudge, "a.pdf")
		assert.NotContains(s, nudge, "page.html")
		assert.NotContains(s, nudge, "photo.png")
	}},
	{name: "the user's attachments are left out", play: func(s *scene) {
		s.given("Check this.\n\nAttachments:\n- input.csv", uses(s.render("make", "input.csv")))
		s.doesNotNudge()
	}},
	{name: "a messaging tool counts only with media", policy: "delivery: {deliver_tools: [{tool: post_message, when_set: [media]}]}", play: func(s *scene) {
		s.given("Write it.", uses(s.render("make", "a.pdf")), uses(s.post()))
		s.nudges()
		s.given("Once more.", uses(s.render("again", "b.pdf")), uses(s.call("media", "post_message", `{"media":["b.pdf"]}`, "posted")))
		s.doesNotNudge()
	}},
	{name: "a marker delivers", policy: markerPolicy, play: func(s *scene) {
		s.stranded()
		s.next(says(done + "\nMEDIA:report.pdf")).untouched()
	}},
	{name: "no way to deliver on offer", play: func(s *scene) {
		s.tools = []string{"code_exec"}
		s.stranded()
		s.doesNotNudge()
	}},
	{name: "an earlier run's files", only: everywhere, play: func(s *scene) {
		s.stranded()
		s.nudges()
		s.tell("Thanks.")
		s.doesNotNudge()
	}},
	{name: "a reminder does not start a run", play: func(s *scene) {
		s.stranded()
		s.tell("<system-reminder>Your list is empty.</system-reminder>")
		assert.Contains(s, s.nudges(), "report.pdf")
	}},
	{name: "only a stop turn is nudged", play: func(s *scene) {
		s.stranded()
		s.next(fake.Error(http.StatusInternalServerError)).untouched().fails(http.StatusInternalServerError)
		assert.Equal(s, fake.CutOff, s.next(fake.Reply{Text: done, Stop: fake.CutOff}).untouched().stop)
		refused := s.another()
		refused.stranded()
		assert.Equal(s, fake.Refused, refused.next(fake.Reply{Text: "No.", Stop: fake.Refused}).via("ok").asItCame().stop)
	}},
	{name: "a phase of a pipeline", play: func(s *scene) {
		s.tap.header.Set("X-Turnguard-Phase", "draft")
		s.stranded()
		s.doesNotNudge()
	}},
}
