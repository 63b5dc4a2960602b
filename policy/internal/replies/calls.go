package replies

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// finding is what is wrong with one call. It has either arguments that mend it, or a result that tells the model.
type finding struct {
	defect Defect
	// message is for the audit log, and so quotes nothing.
	message           string
	arguments, result string
}

// legalName matches the names that every provider takes back in a history.
var legalName = regexp.MustCompile(`^[\w-]{1,64}$`)

func (g *Guard) judgeCalls(r *guard.Request, reply *guard.Reply) guard.Decision {
	box := r.Toolbox()
	mend := guard.Decision{Action: audit.ActionMended, Arguments: map[int]string{}}
	ask := guard.Decision{Action: audit.ActionMended, Refused: map[int]string{}}
	illegal := false
	for i := range reply.Calls {
		call := &reply.Calls[i]
		f := g.check(r, box, reply, i)
		if !g.minds(f.defect) {
			continue
		}
		const longestName = 64
		event := mended(f.defect, strings.ToValidUTF8(call.Tool[:min(len(call.Tool), longestName)], ""), f.message)
		if f.result == "" {
			mend.Arguments[i], mend.Events = f.arguments, append(mend.Events, event)
		} else {
			ask.Refused[i], ask.Events = f.result, append(ask.Events, event)
			illegal = illegal || f.defect == UnknownTool && !legalName.MatchString(call.Tool)
		}
	}
	switch {
	case len(ask.Refused) == 0 && len(mend.Arguments) > 0:
		return mend
	case len(ask.Refused) == 0 || reply.Retries >= maxRetries:
		return guard.Decision{}
	case illegal && reply.Retries == 0 && !reply.Begun && len(reply.Hosted) == 0:
		ask.Refused, ask.Resend = nil, true
	}
	return ask
}

// check returns what is wrong with the call at index i, if anything is.
func (g *Guard) check(r *guard.Request, box transcript.Toolbox, reply *guard.Reply, i int) finding {
	call := &reply.Calls[i]
	schema, declared := box.Schemas[call.Tool]
	switch {
	case call.Written || call.FreeText:
		return finding{}
	case i == len(reply.Calls)-1 && outOfTokens(reply) && repeatsCall(reply.Calls):
		return finding{defect: Repetition, message: "The model made one call over and over.", result: wasRepeated}
	case !declared && g.knowsAllTools(r, box) && !calledBefore(r, call.Tool):
		return unknownTool(r)
	}
	f := checkArguments(call, g.schemas.get(schema))
	switch cutOff := reply.Ending != transcript.Called; {
	case cutOff && f.defect != "" && i == len(reply.Calls)-1:
		return finding{defect: BadArguments, message: "The call was cut off at the token limit.", result: wasCut}
	case cutOff && f.result == "":
		return finding{} // the loop gives a reply that was cut off only as it came
	case f.defect == "" && r.Stream && sharesIndex(reply.Calls[:i], call):
		return finding{defect: BadArguments, message: "Two calls shared an index.", arguments: arguments(call)}
	}
	return f
}

const (
	wasCut = "This call did not run: your reply reached its token limit in the middle of it. " +
		"Make it again with shorter arguments, in several calls if need be."
	wasRepeated = "This call did not run: your reply made one call over and over, until it reached its token limit. " +
		"Make that call once, and then stop to wait for its result."
)

func (g *Guard) knowsAllTools(r *guard.Request, box transcript.Toolbox) bool {
	return !box.Open && len(box.Schemas) > 0 && len(r.Tools) > 0 && !slices.ContainsFunc(r.Tools, g.gateways.MatchTool)
}

// calledBefore reports whether the runtime has answered a call of this name, and so either has the tool or copes.
func calledBefore(r *guard.Request, tool string) bool {
	for result := range r.Results(0) {
		if result.Call != nil && result.Call.Tool == tool {
			return true
		}
	}
	return false
}

func unknownTool(r *guard.Request) finding {
	return finding{
		defect: UnknownTool, message: "The request offers no tool of this name.",
		result: fmt.Sprintf("There is no tool of this name, so the call did not run. The tools are: %s. "+
			"Call one of them by its exact name, or answer without one.", strings.Join(r.Tools, ", ")),
	}
}

// sharesIndex reports whether a client, which puts the pieces of a streamed
// call together by their index, would join call to one of those before it.
func sharesIndex(before []transcript.Call, call *transcript.Call) bool {
	return inChat(call) && slices.ContainsFunc(before, func(other transcript.Call) bool {
		return other.Source.Get("index").Int() == call.Source.Get("index").Int()
	})
}

// inChat reports whether call has the form of Chat Completions, where it has an index and must have arguments.
func inChat(call *transcript.Call) bool { return call.Source.Get("function").IsObject() }
