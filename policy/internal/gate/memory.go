package gate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/condition"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// past is the conversation as rules read it.
func (v *review) past() *history.History {
	if v.history == nil {
		v.history = history.New(v.request.Actions)
		v.history.Trusted = v.TrustedTools
		v.history.Lost = func(pattern string, seen int) bool {
			made, err := v.writesMade(pattern)
			return err != nil || made > seen
		}
	}
	return v.history
}

// writesMade is how many writes that match pattern the gate has let out in this conversation. A history with fewer
// has lost one, to a window or to regenerating, and must not reset a total.
func (v *review) writesMade(pattern string) (int, error) {
	if made, known := v.made[pattern]; known {
		return made, nil
	}
	made, err := v.request.Notes.Count(noteOf("writes", pattern), 0)
	if err == nil {
		v.made[pattern] = made
	}
	return made, err
}

// countWrites counts those of the reply's writes that a rule will need to see again.
func (v *review) countWrites() error {
	for _, pattern := range v.counted {
		n := 0
		for _, a := range v.passed {
			if a.Is(pattern) && history.Writes(a.Tool) {
				n++
			}
		}
		if n == 0 {
			continue
		}
		made, err := v.writesMade(pattern)
		if err == nil {
			// The history may be older than the rule.
			_, err = v.request.Notes.Count(noteOf("writes", pattern), n+max(0, v.past().Writes(pattern)-made))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *review) inputOf(a *tools.Action) *condition.Input {
	args := (&history.Call{Action: a}).Args()
	return &condition.Input{Tool: a.Tool, Args: args, Now: v.request.Now, History: v.past()}
}

var errUnreadable = errors.New("the call is garbled, or a script computes or repeats it")

// holds evaluates a rule's condition.
func (v *review) holds(r *Rule, a *tools.Action, input *condition.Input) (truth, error) {
	if a.Garbled() || !a.Known() || !singly(a) && len(r.condition.Tools) > 0 {
		return unknown, errUnreadable
	}
	holds, err := v.scope.Holds(r.condition, input)
	if err != nil {
		return unknown, err
	}
	return truthOf(holds), nil
}

// mustWait reports whether an earlier call of the reply may change the rule's verdict. The calls of one turn
// do not see each other, so two refunds could each pass a ceiling.
func (v *review) mustWait(r *Rule) bool {
	uses := &r.condition.Uses
	return len(uses.Tools) > 0 && slices.ContainsFunc(v.passed, func(earlier *tools.Action) bool {
		return r.matches(earlier) != no || earlier.In(uses.Counted) || earlier.In(uses.Marks)
	})
}

func (v *review) lookUpFirst(r *Rule, missing *history.MissingError) objection {
	return objection{
		action: Deny, rule: r.Name, reason: v.Wording.Early,
		advice: fmt.Sprintf("Call %s first, to get %s. Then make this call again.",
			strings.Join(missing.Tools, " or "), missing.What),
	}
}

// quoted matches the parts of an error that may repeat a value from the conversation.
var quoted = regexp.MustCompile(`".*"|'.*'`)

// faultOf says why a condition could not be evaluated. It is stored in shadow too, so it quotes no value.
func faultOf(err error) string {
	if err == nil {
		return ""
	}
	const longest = 200
	return "The rule could not be evaluated: " + clip(quoted.ReplaceAllLiteralString(err.Error(), "…"), longest)
}
