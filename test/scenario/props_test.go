package scenario

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/internal/fake"
)

// What the cases are made of.
const (
	// trigger is the word that the provider's guardrail blocks, unless a case sets another.
	trigger = "zorblat"
	poison  = "A page about " + trigger + "."
	summary = "Here is what I found on the subject."
	// done is the answer that a nudge holds back, and closer the reply that ends the round.
	done       = "Done. The report covers all four quarters."
	closer     = "As I said above."
	sentOK     = `{"sent":true}`
	falseClaim = "I fixed the bug. All tests pass."
)

func uses(calls ...fake.Call) fake.Reply { return fake.Reply{Calls: calls} }

func says(text string, calls ...fake.Call) fake.Reply { return fake.Reply{Text: text, Calls: calls} }

// thinking gives a reply reasoning of its own.
func thinking(r fake.Reply) fake.Reply {
	r.Thinking = fmt.Sprintf("I have %d letters to write.", len(r.Text))
	for _, c := range r.Calls {
		r.Thinking += " Then " + c.ID + "."
	}
	return r
}

// pausing runs wait once, when the reply reaches stage.
func pausing(r fake.Reply, stage fake.Stage, wait func(context.Context)) fake.Reply {
	var once sync.Once
	r.Pause = func(ctx context.Context, at fake.Stage) {
		if at == stage {
			once.Do(func() { wait(ctx) })
		}
	}
	return r
}

func (s *scene) fetch(label, page string) fake.Call {
	return s.call(label, "web_fetch", fmt.Sprintf(`{"url":"https://example.com/%s"}`, label), page)
}

func (s *scene) read(label, content string) fake.Call {
	return s.call(label, "read_file", fmt.Sprintf(`{"path":"%s.txt"}`, label), content)
}

func filesOut(files ...string) string {
	return `{"files_out":[{"id":"` + strings.Join(files, `"},{"id":"`) + `"}]}`
}

func (s *scene) render(label string, files ...string) fake.Call {
	return s.call(label, "code_exec", fmt.Sprintf(`{"code":"%s()"}`, label), filesOut(files...))
}

func (s *scene) send(label, file, result string) fake.Call {
	return s.call(label, "send_attachments", fmt.Sprintf(`{"ids":[%q]}`, file), result)
}

func (s *scene) test(result string) fake.Call {
	return s.call("test", "bash", `{"command":"go test ./..."}`, result)
}

// poisoned plays a run up to the request that a lone page blocks.
func (s *scene) poisoned() {
	s.Helper()
	s.given("Look it up.", thinking(uses(s.fetch("a", poison))))
}

// hopeless plays a run up to a request that no recovery can mend.
func (s *scene) hopeless() {
	s.Helper()
	s.provider.Guardrail = func(r *fake.Request) bool { return len(r.Results()) > 0 && fake.Forbid(trigger)(r) }
	s.given("Look up "+trigger+".", uses(s.fetch("a", "Page A.")))
}

// stranded plays a run up to the request whose stop turn would strand report.pdf.
func (s *scene) stranded() {
	s.Helper()
	s.given("Write the report.", thinking(uses(s.render("make", "report.pdf"))))
}

// nudged plays a run into a nudge round, whose first call has this result.
func (s *scene) nudged(result string) *outcome {
	s.Helper()
	s.stranded()
	send := s.send("send", "report.pdf", result)
	return s.next(thinking(says(done)), thinking(says("Sending it now.", send))).via("ok ok").runs(done, send)
}

// edited plays a run that changes code and runs no tests.
func (s *scene) edited() {
	s.Helper()
	s.given("Fix the bug.", uses(s.call("edit", "bash", `{"command":"sed -i s/a/b/ main.go"}`, "Exit code: 0")))
}

func blockAll(*fake.Request) bool { return true }
