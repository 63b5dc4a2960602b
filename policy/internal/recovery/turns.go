package recovery

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/transcript"
)

// Models copy pages into their prose and their queries. So what a model wrote
// after a page is a suspect too, and a probe shows it as if it were a result.

const turnID = "turn"

func isModelTurn(r *transcript.Result) bool {
	return !r.Source.Exists() && strings.HasPrefix(r.CallID, turnID)
}

func (x *rescue) modelTurn(i int) *transcript.Result {
	turn := &x.request.Turns[i]
	texts := []string{turn.Text.String()}
	for _, call := range turn.Calls {
		texts = append(texts, call.Arguments.String())
	}
	text := strings.TrimSpace(strings.Join(texts, "\n"))
	return &transcript.Result{CallID: fmt.Sprintf("%s%05d", turnID, i), Turn: i, Content: transcript.Plain(text)}
}

// modelTurns returns those that may hold a copy of a page and are not cleared, newest first.
func (x *rescue) modelTurns() (turns []*transcript.Result) {
	first := x.firstCopy(slices.AppendSeq(slices.Clone(x.untrusted), maps.Keys(x.edits.Notices)))
	for i := len(x.request.Turns) - 1; i >= first; i-- {
		turn := &x.request.Turns[i]
		if turn.Role != transcript.Assistant || len(turn.Source) == 0 || x.edits.Turns[i] == transcript.Clear {
			continue
		}
		if suspect := x.modelTurn(i); suspect.Content.Raw() != "" {
			turns = append(turns, suspect)
		}
	}
	return turns
}

// clearedTurns returns those that this recovery clears.
func (x *rescue) clearedTurns() (turns []*transcript.Result) {
	for i, change := range x.edits.Turns {
		if change == transcript.Clear && x.request.Edits.Turns[i] != change {
			turns = append(turns, x.modelTurn(i))
		}
	}
	return turns
}

// firstCopy returns the first turn in which the model may have the same words as one of sources.
func (x *rescue) firstCopy(sources []*transcript.Result) int {
	sources = slices.DeleteFunc(slices.Clone(sources), func(r *transcript.Result) bool { return !r.Source.Exists() })
	if len(sources) == 0 {
		return noTurn
	}
	first := slices.MinFunc(sources, func(a, b *transcript.Result) int { return a.Turn - b.Turn }).Turn
	call := first
	for call > 0 && x.request.Turns[call].Role != transcript.Assistant {
		call--
	}
	calls := map[*transcript.Call]bool{}
	for i := range x.request.Turns[call].Calls {
		calls[&x.request.Turns[call].Calls[i]] = true
	}
	if slices.ContainsFunc(sources, func(r *transcript.Result) bool { return calls[r.Call] && echoesCall(r) }) {
		return call
	}
	return first
}

// echoesCall reports whether result repeats one of its call's arguments, as a page does its address.
func echoesCall(result *transcript.Result) bool {
	const shortest, maxArguments = 12, 16
	content, arguments := result.Content.String(), gjson.Get(result.Call.Arguments.String(), "@values").Array()
	return slices.ContainsFunc(arguments[:min(len(arguments), maxArguments)], func(argument gjson.Result) bool {
		return len(argument.Str) >= shortest && strings.Contains(content, argument.Str)
	})
}
