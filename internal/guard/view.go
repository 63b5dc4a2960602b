package guard

import (
	"encoding/json"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	public "github.com/turnguard/turnguard/policy/guard"
)

// View returns the request as plain data. That decodes the whole history, so it is done only for those who ask.
func (r *Request) View() *public.View {
	if r.view != nil {
		return r.view
	}
	v := &public.View{
		Model: r.Model, Tools: append([]string{}, r.Actions.Offered()...), Turns: []public.Turn{},
		Partial: r.OutOfSight(), Prose: r.Prose(),
	}
	for i := range r.Turns {
		if turn, ok := r.viewTurn(&r.Turns[i]); ok {
			v.Turns = append(v.Turns, turn)
		}
		if i < r.Start {
			v.Start = len(v.Turns)
		}
	}
	r.view = v
	return v
}

func (r *Request) viewTurn(turn *transcript.Turn) (public.Turn, bool) {
	switch turn.Role {
	case transcript.Assistant:
		calls, _ := r.ViewCalls(turn.Calls)
		return public.Turn{Role: public.Assistant, Text: turn.Text.String(), Calls: calls}, true
	case transcript.System:
		text := turn.Text.String()
		return public.Turn{Role: public.System, Text: text}, text != ""
	}
	return public.Turn{Role: public.User, Text: r.Said(turn)}, r.UserSpoke(turn)
}

// ViewCalls returns the real calls behind any wrappers, each with the index of the call that holds it.
func (r *Request) ViewCalls(calls []transcript.Call) (viewed []public.Call, holders []int) {
	viewed = []public.Call{} // a list in JSON, even if it is empty
	for i := range calls {
		for _, a := range r.Actions.Of(&calls[i]) {
			args := a.Arguments()
			if !rawjson.Lenient(args).IsObject() {
				args = rawjson.Quote(args)
			}
			call := public.Call{ID: calls[i].ID, Tool: a.Tool, Args: json.RawMessage(args)}
			if calls[i].Result != nil {
				call.Result = &public.Result{Text: a.Output(), Failed: a.Outcome() == tools.Failed}
			}
			viewed, holders = append(viewed, call), append(holders, i)
		}
	}
	return viewed, holders
}
