//go:build linux

package runtimes

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/internal/fake"
)

// step is the model's reply to one request of the conversation.
type step func(*fake.Request) fake.Reply

// model follows a script in the conversation itself.
type model struct {
	// aside tells the requests that a runtime makes for itself, whenever it likes, and answers them out of turn.
	aside func(*fake.Request) (fake.Reply, bool)

	mu     sync.Mutex
	script []step
	// asked lists the conversation's requests that reached the model.
	asked []*fake.Request
	// unscripted counts those that came after the script had ended.
	unscripted int
}

func (m *model) answer(r *fake.Request) fake.Reply {
	if reply, ok := m.aside(r); ok {
		return reply
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked = append(m.asked, r)
	if len(m.script) == 0 {
		m.unscripted++
		return fake.Say("The script has ended.")
	}
	next := m.script[0]
	m.script = m.script[1:]
	return next(r)
}

func (m *model) follow(script []step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// progress is what the model has done so far.
type progress struct {
	asked            []*fake.Request
	left, unscripted int
}

func (m *model) progress() progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	return progress{slices.Clone(m.asked), len(m.script), m.unscripted}
}

func say(text string) step { return func(*fake.Request) fake.Reply { return fake.Say(text) } }

// use calls a tool with arguments given as names and values.
func use(tool string, pairs ...any) step {
	return func(*fake.Request) fake.Reply { return fake.Use("", tool, encode(object(pairs...))) }
}

func object(pairs ...any) json.RawMessage {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, encode(pair[0])+":"+encode(pair[1]))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// javaScript is a script that calls a tool, and prints its result.
func javaScript(tool string, pairs ...any) string {
	return "text(await tools." + tool + "(" + encode(object(pairs...)) + "));"
}
