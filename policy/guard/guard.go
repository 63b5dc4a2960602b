// Package guard is what a program needs to add a guard of its own: see proxy.Options.Guards.
//
// A guard reads a View of the conversation and the model's Reply, and returns a Decision.
// turnguard carries that out in every dialect, streamed or not, and audits it.
package guard

import "context"

// Guard is a Judge, with its name in the audit log.
type Guard struct {
	Name  string
	Judge Judge
	// Shadow audits the guard's decisions, and carries none out. It judges in the background, once the
	// reply is on its way. A Server never waits for that; closing the body of a Transport's response does.
	Shadow bool
}

// Judge decides what becomes of replies. It is called from many goroutines.
// If it panics, the reply's text goes out; its calls do too, unless the Judge needs MayStop.
type Judge interface {
	// Needs is asked before the reply has come, so that only what may change has to wait.
	// With no need, Judge is not called. The part of a Decision that was not announced is ignored.
	Needs(*View) Need
	// Judge is shown each whole reply. The context ends when the runtime hangs up or, in shadow, after budget.timeout.
	Judge(context.Context, *View, *Reply) Decision
}

// Need is a set of things that a Decision may ask for.
type Need uint8

// The needs.
const (
	// MayAudit asks only to see the reply. Nothing waits.
	MayAudit Need = 1 << iota
	// MayAppend and MayNudge make the end of a stream wait, but none of its text.
	MayAppend
	MayNudge
	// MayReplace makes an answer's text wait until it is whole.
	MayReplace
	// MayStop allows Refuse and Ask. Calls wait until they are whole, and one that cannot be read does not go out.
	MayStop
)

// Decision is what a guard wants done with a reply. The zero Decision passes it.
type Decision struct {
	// Findings are audited, in shadow too.
	Findings []Finding

	// Refuse keeps calls from the runtime. It holds, by the call's index in Reply.Calls, the reason
	// that the model reads in place of a result. If no call is left, the model is asked again.
	Refuse map[int]string
	// Otherwise is what the user reads if the model cannot be asked again.
	Otherwise string
	// Ask goes to the user in place of all the calls, and ends the turn. The guard finds the user's answer in a later View.
	Ask string

	// Nudge is a message to the model, in answer to a reply with no call. The user does not see it. A run gets one.
	Nudge string
	// Append follows the answer, and Replace stands in its place, unless a nudge leads to calls.
	// Neither applies where the answer must be JSON.
	Append, Replace string
}

// Finding is something that a guard has noticed.
type Finding struct {
	// Rule names the check. Counts are kept by it, so it must come from a small set.
	Rule string `json:"rule"`
	// Message says what was found. It is stored even in shadow, so it should not quote the conversation.
	Message string `json:"message"`
}
