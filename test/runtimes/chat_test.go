//go:build linux

package runtimes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnguard/turnguard/internal/fake"
)

func TestFrameworks(t *testing.T) {
	needInstalled(t)
	t.Parallel()
	for _, f := range frameworks {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			d := startDriver(t, f)
			for i, w := range f.wires {
				for _, c := range frameworkCases {
					if f.has(c.shape) && (i == 0 || c.everyWire) && (c.applies == nil || c.applies(f)) {
						t.Run(c.name+"/"+w.String(), func(t *testing.T) { c.play(newChat(t, d, w, c.shape)) })
					}
				}
			}
		})
	}
}

// frameworkCase says what an app's user should see.
type frameworkCase struct {
	name      string
	shape     shape
	everyWire bool
	applies   func(*framework) bool
	play      func(*chat)
}

// chat is a conversation with a framework's app.
type chat struct {
	*driver
	*stage
	setup setup
	begun bool
	// meant is the first answer in the script for the next message.
	meant string
}

func newChat(t *testing.T, d *driver, w wire, s shape) *chat {
	preset := "auto"
	if w.API == d.anonymous {
		preset = d.preset
	}
	c := &chat{driver: d, setup: setup{w, d.entry.url, s}}
	c.stage = newStage(t, d.entry, c, enforcing(preset))
	return c
}

func (c *chat) blocks(r *fake.Request) bool { return fake.Forbid(forbidden)(r) }

func (c *chat) aside(r *fake.Request) (fake.Reply, bool) {
	if !c.asksForForm(r) {
		return fake.Reply{}, false
	}
	return report(c.meant)(r), true
}

func (c *chat) asksForForm(r *fake.Request) bool {
	return c.asksTwice && strings.Contains(r.Body, `"response_format"`)
}

// ask sends the user's message, and has the model follow script for as long as it is asked.
func (c *chat) ask(prompt string, script ...step) outcome {
	if c.thinks {
		script = slices.Clone(script)
		for i, next := range script {
			script[i] = thinking(next)
		}
	}
	c.model.follow(script)
	defer func() { c.meant = "" }()
	if c.begun {
		return c.send(c.t, nil, prompt)
	}
	c.begun = true
	return c.send(c.t, &c.setup, prompt)
}

// restart begins a new conversation with the server at url.
func (c *chat) restart(url string) {
	c.front.aim(url)
	c.begun = false
}

func thinking(next step) step {
	return func(r *fake.Request) fake.Reply {
		reply := next(r)
		reply.Thinking = fmt.Sprintf("This is turn %d.", len(r.Turns))
		return reply
	}
}

// use calls one of the app's tools.
func (c *chat) use(tool, argument, value string) step {
	if c.call != nil {
		return c.call(tool, argument, value)
	}
	return use(tool, argument, value)
}

func (c *chat) shell(command string) step { return c.use("run_command", "command", command) }
func (c *chat) fetch(page string) step    { return c.use("fetch_page", "url", "http://127.0.0.1/"+page) }
func (c *chat) makeFile() step            { return c.use("code_exec", "code", "write_report()") }
func (c *chat) sendFile() step            { return c.use("send_file", "path", reportFile) }
func (c *chat) refund() step              { return c.use("issue_refund", "order", "A17") }

func (c *chat) handOver(task string) step {
	if c.delegate != nil {
		return c.delegate(task)
	}
	return c.use("ask_worker", "task", task)
}

// say ends a run with this answer, in the form that the app wants.
func (c *chat) say(text string) step {
	c.meant = cmp.Or(c.meant, text)
	switch {
	case c.answer != nil && c.setup.Shape == structured && !c.asksTwice:
		return c.answer(object("answer", text))
	case c.answer != nil:
		return c.answer(text)
	case c.setup.Shape == structured && !c.asksTwice:
		return report(text)
	}
	return say(text)
}
