package conversation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Most frameworks send a subagent's task as a user's turn, with nothing to tell it from a person's words.
// But the parent's model wrote it, in a call that passed through turnguard a moment before.

// taskKept is how long a subagent may work on one task.
const taskKept = time.Hour

// taskKeys are the arguments in which frameworks hand over a task.
var taskKeys = [...]string{"task", "prompt", "input", "request", "instruction", "instructions", "description"}

// Tasks remembers, as digests, what models have asked of other agents.
type Tasks struct{ known }

func (t Tasks) name(text string) string {
	return "task-" + fact.Digest(strings.TrimSpace(text)) + ":" + t.id.caller.Tenant()
}

// Note remembers the tasks in calls that are going out, but for the user's own words. No request waits for it.
func (t Tasks) Note(r *transcript.Run, calls []transcript.Call) {
	var names []string
	for _, call := range calls {
		arguments := rawjson.Lenient(call.Arguments.String())
		// A description beside a command is only a label.
		for _, key := range taskKeys {
			if task := arguments.Get(key); task.IsString() && !arguments.Get("command").Exists() &&
				(r.Start == 0 || strings.TrimSpace(task.Str()) != strings.TrimSpace(r.Said(&r.Turns[r.Start-1]))) {
				names = append(names, t.name(task.Str()))
			}
		}
	}
	if len(names) == 0 {
		return
	}
	store, ctx := t.store.counters(), context.WithoutCancel(t.store.Context)
	go func() {
		for _, name := range names {
			_, _ = store.Count(ctx, name, 1, taskKept) // without it, the subagent is taken for a person
		}
	}()
}

// Given reports whether a model wrote the user's last turn, as a task.
func (t Tasks) Given(r *transcript.Run) bool {
	// Asking only then keeps a chat's requests to one trip to the store.
	text, handed := handedOver(r)
	return handed && t.store.count(t.name(text), 0, taskKept) > 0 && !t.store.down
}

// handedOver returns the user's last words, and reports whether they stand where one agent hands over to another:
// they open the conversation, or follow the user's where the parent's history is passed on.
func handedOver(r *transcript.Run) (string, bool) {
	first := slices.IndexFunc(r.Turns, func(turn transcript.Turn) bool { return r.UserSpoke(&turn) })
	if r.Start == 0 || first != r.Start-1 && r.Turns[r.Start-2].Role != transcript.User {
		return "", false
	}
	return r.Said(&r.Turns[r.Start-1]), true
}
