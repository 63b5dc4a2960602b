package delivery

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Carrier is a tool after whose call the runtime shows no more text, unless it streams.
type Carrier struct {
	Tool string `yaml:"tool"`
	// Argument is the path of the text that the user reads.
	Argument string `yaml:"argument"`
	// Elsewhere lists the arguments that address someone other than the user.
	Elsewhere []string `yaml:"elsewhere"`
}

// MaxRoundSteps implements guard.RoundKeeper.
func (c *Config) MaxRoundSteps() int { return c.MaxSteps }

// EndsRun implements guard.RoundKeeper.
func (c *Config) EndsRun(r *guard.Request, calls []transcript.Call) bool {
	for i := range calls {
		if slices.ContainsFunc(r.Actions.Of(&calls[i]), func(a *tools.Action) bool { return a.In(c.TerminalTools) }) {
			return true
		}
	}
	return false
}

// Carry implements guard.RoundKeeper.
func (c *Config) Carry(r *guard.Request, call *transcript.Call, answer string) string {
	a := r.Actions.Of(call)[0]
	if c.AnswerIn.Tool == "" || r.Stream || a.Wrapped || !a.Is(c.AnswerIn.Tool) || !gjson.Valid(a.Arguments()) {
		return ""
	}
	// The words beside a file are only its caption. A message without one answers the nudge, and is kept.
	if !c.Sends(a) {
		if slices.ContainsFunc(c.AnswerIn.Elsewhere, func(path string) bool { return isSet(a.Arguments(), path) }) {
			return ""
		}
		answer = strings.TrimSpace(answer + "\n\n" + gjson.Get(a.Arguments(), c.AnswerIn.Argument).Str)
	}
	arguments, err := sjson.Set(a.Arguments(), c.AnswerIn.Argument, answer)
	if err != nil {
		return ""
	}
	return arguments
}
