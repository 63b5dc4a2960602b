package delivery

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// State says which of a run's artifacts the user has. It is empty once nothing is owed.
type State struct {
	Undelivered, Sent []string
}

// state finds the state of the run with its answer, which is nil while that is still to come.
func (c *Config) state(r *guard.Request, answer *string) State {
	if c.Require != RequireEach && c.sentLast(r) {
		return State{}
	}
	files := c.artifacts(r, answer)
	if len(files) == 0 {
		return State{}
	}
	deliveries := c.deliveries(r, answer, files)
	if len(deliveries) > 0 && c.Require != RequireEach {
		return State{}
	}
	var state State
	named := strings.Join(deliveries, "\n")
	for _, f := range withoutInputs(files, r.Run, r.Staged) {
		if f.namedIn(named) {
			state.Sent = append(state.Sent, f.String())
		} else {
			state.Undelivered = append(state.Undelivered, f.String())
		}
	}
	return state
}

// sentLast reports whether the run's newest turn of calls has delivered, as most that deliver do.
// That spares reading the rest.
func (c *Config) sentLast(r *guard.Request) bool {
	last := r.AfterModel() - 1
	for i := 0; last >= r.Start && i < len(r.Turns[last].Calls); i++ {
		if slices.ContainsFunc(r.Actions.Of(&r.Turns[last].Calls[i]), c.mayHaveDelivered) {
			return true
		}
	}
	return false
}

// deliveries returns the text of each delivery that may have worked. A file must not arrive twice.
func (c *Config) deliveries(r *guard.Request, answer *string, files []file) (texts []string) {
	for a := range r.Actions.Run() {
		if c.mayHaveDelivered(a) {
			texts = append(texts, unescaped(a.Arguments()))
		}
	}
	for i := r.Start; i < len(r.Turns) && c.DeliverMarker != nil; i++ {
		if turn := &r.Turns[i]; turn.Role == transcript.Assistant {
			texts = append(texts, c.Markers(turn.Text.String())...)
		}
	}
	if answer == nil {
		return texts
	}
	for _, path := range c.Paths(*answer) {
		if slices.ContainsFunc(files, func(f file) bool { return f.is(path) }) {
			texts = append(texts, path)
		}
	}
	return append(texts, c.Markers(*answer)...)
}

func (c *Config) mayHaveDelivered(a *tools.Action) bool {
	return c.Sends(a) && a.Call.Result != nil && a.Outcome() != tools.Failed
}

// unescaped returns the values in JSON arguments as plain text, one to a line.
func unescaped(arguments string) string {
	root := rawjson.Lenient(arguments)
	if !root.Exists() {
		return arguments
	}
	var text strings.Builder
	var walk func(rawjson.Value)
	walk = func(v rawjson.Value) {
		for item := range v.Items() {
			walk(item)
		}
		for _, member := range v.Members() {
			walk(member)
		}
		if v.IsString() {
			text.WriteString(v.Str() + "\n")
		} else if !v.IsArray() && !v.IsObject() {
			text.WriteString(v.Raw() + "\n")
		}
	}
	walk(root)
	return text.String()
}

// Sends reports whether an action tries to deliver a file.
func (c *Config) Sends(a *tools.Action) bool {
	return slices.ContainsFunc(c.DeliverTools, func(t Tool) bool {
		return (a.Is(t.Tool) || spelt(a.Tool, t.Tool)) &&
			(!t.WhenMarked || len(c.Markers(unescaped(a.Arguments()))) > 0) &&
			(len(t.WhenSet) == 0 || slices.ContainsFunc(t.WhenSet, func(path string) bool {
				return isSet(a.Arguments(), path)
			}))
	})
}

func isSet(arguments, path string) bool {
	v := rawjson.Lenient(gjson.Get(arguments, path).Raw)
	return v.Filled() || v.True() || v.Int() != 0
}

// Markers returns the delivery markers in text.
func (c *Config) Markers(text string) []string {
	if c.DeliverMarker == nil {
		return nil
	}
	markers := c.DeliverMarker.FindAllString(text, maxArtifacts)
	for i, marker := range markers {
		markers[i] = strings.TrimSpace(marker)
	}
	return markers
}

var (
	code     = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	barePath = regexp.MustCompile(`(?:^|[\s(*])(~?/[\w./-]+\.\w+)`)
)

// Paths returns the bare paths in text, for a runtime that delivers the files that they name.
func (c *Config) Paths(text string) (paths []string) {
	if !c.BarePaths {
		return nil
	}
	for _, match := range barePath.FindAllStringSubmatch(code.ReplaceAllLiteralString(text, ""), maxArtifacts) {
		paths = append(paths, match[1])
	}
	return paths
}

// allTriesFailed reports whether, from turn first on, the model tried to deliver and never succeeded.
func (c *Config) allTriesFailed(r *guard.Request, first int) bool {
	tried := false
	for _, turn := range r.Turns[first:] {
		for i := range turn.Calls {
			for _, a := range r.Actions.Of(&turn.Calls[i]) {
				if c.mayHaveDelivered(a) {
					return false
				}
				tried = tried || c.Sends(a)
			}
		}
	}
	return tried
}
