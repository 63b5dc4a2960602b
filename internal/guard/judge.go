package guard

import (
	"context"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/transcript"
	public "github.com/turnguard/turnguard/policy/guard"
)

// Judge decides what becomes of a reply. The built-in guards read the request in place, which
// costs only what they look at. Outside turns a program's own guard into a Judge.
type Judge interface {
	// Needs says, before the reply has come, the most that a Decision on it may ask for.
	Needs(r *Request) Need
	// Judge is shown every whole reply. A guard that is Off is shown only the answer that ends a round.
	Judge(ctx context.Context, r *Request, reply *Reply) Decision
}

// Need tells the loop how much of a stream to hold.
type Need = public.Need

// The needs.
const (
	MayAudit   = public.MayAudit
	MayAppend  = public.MayAppend
	MayNudge   = public.MayNudge
	MayReplace = public.MayReplace
	MayStop    = public.MayStop
	// MayMend makes calls wait as MayStop does, but lets through what cannot be read.
	MayMend = MayStop << 1
)

// Kind sorts replies, so that a guard can pass over those that are not its business.
type Kind uint8

// The kinds of reply.
const (
	// Other is an error, a reply that was cut off or refused, or the answer to a side request.
	Other Kind = iota
	// Answer is a stop turn, or the answer that ends a round.
	Answer
	// Calls has calls for the runtime to run, however it ended.
	Calls
)

// Reply is a whole reply, as the guards before this one have left it.
type Reply struct {
	transcript.Reply
	Kind Kind
	// Failure is what upstream said, if the reply is an error or a stream that broke off.
	Failure *Refusal
	// Begun is set if some of the reply has gone to the runtime.
	Begun bool
	// Retries counts the replies to this request that were sent back to the model.
	Retries int
	// Before is what the enforcing guards before this one have decided.
	Before *Decision
	// Round is set when the answer has been through a round, which now ends.
	Round *Round
}

// Round is what came of a nudge.
type Round struct {
	// First is the index of the turn that answered the nudge.
	First int
	// Guard asked for it.
	Guard string
	// Texts are what the model wrote in the round, which the user has not seen.
	Texts []string
	// Outcome is set if the round was cut short, or brought no call.
	Outcome audit.Outcome
}

// Decision is what a guard wants done with a reply. The zero Decision passes it.
type Decision struct {
	Events []audit.Event
	// Action is added to X-Turnguard-Action, unless a nudge takes its place.
	Action string

	// Arguments holds, by the call's index, a JSON object to put in place of the model's.
	Arguments map[int]string
	// Refused holds, by the call's index, the result that the model gets in place of running it.
	Refused map[int]string
	// Otherwise is what the user reads if every call is refused and the model cannot be asked again.
	// Without it the refusal is only a wish: the whole reply is sent back if it can be, and else it passes.
	Otherwise string
	// Referred holds, by the call's index, the calls that the gate is to ask about for this guard.
	Referred map[int]Referral
	// Question, if set, goes to the user as a stop turn, and no call goes out.
	Question string
	// Awaited is set if the Question is about an approval. It is what the model gets as the result of each call.
	Awaited string
	// Resend asks for another reply to the same request. If some of this one has gone out,
	// the stream ends with an error that runtimes retry.
	Resend bool

	// Nudge asks for a round. A run gets one, and only if Request.MayNudge.
	Nudge *Nudge
	// Append follows the answer, and Replace stands in its place, unless a nudge leads to calls.
	Append, Replace string
	// Files are owed to the user.
	Files []string
	// Salvaged is the part of Round.Texts that belongs with the answer.
	Salvaged string
	// Outcome says how the Round ended, if the guard knows better than the loop.
	Outcome audit.Outcome
}

// Referral is a guard's wish that a person approve a call.
type Referral struct {
	Rule, Reason string
	// Operator is set if that person is an operator, and not the user.
	Operator bool
}

// Nudge is a message to the model that the user does not see.
type Nudge struct {
	Text string
	// Resume is set when the stop turn was no answer. What follows is then the
	// run itself, with no cap on its steps and nothing to repeat.
	Resume bool
	// Unstreamed asks for the reply in one piece, where the server's streaming may be at fault.
	Unstreamed bool
	// Event is audited when the nudge is sent or, in Shadow, would be.
	Event audit.Event
}

// RoundKeeper is the guard that knows how a runtime's rounds must go.
type RoundKeeper interface {
	// MaxRoundSteps bounds the upstream calls of a round whose answer is to be repeated.
	MaxRoundSteps() int
	// EndsRun reports whether the runtime ends its run with one of calls.
	EndsRun(r *Request, calls []transcript.Call) bool
	// Carry returns new arguments for a round's call that put the answer in it,
	// for a runtime that shows nothing after that call; or "".
	Carry(r *Request, call *transcript.Call, answer string) string
}

// Asker is the guard that asks the user about calls.
type Asker interface {
	// Approved returns the calls that the user has just said yes to, if they are to take the place of the model's answer.
	Approved(r *Request, answer string) []transcript.Call
}

// WholeReader is a Judge that needs more of some calls than their ends,
// which is all that is remembered of a history that the provider keeps.
type WholeReader interface{ ReadsWhole(tool string) bool }
