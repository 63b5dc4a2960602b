package loop

import (
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// This file is for a request whose provider adds all that it takes and gives to a thread, where the application can
// list it. Nothing can be hidden or taken back there, so the model is only ever told about calls that did not run.

// thread is how a request has left the provider's thread.
type thread struct {
	// last is the latest reply in it, or nil if the provider has not taken the request.
	last *reply.Reply
	// said is the line of turnguard's that the runtime gets in place of that reply's calls.
	said string
}

func (x *exchange) inThread() bool { return x.conv.Request.Thread != "" }

func (t *thread) note(rep *reply.Reply) {
	if rep.Passed() && !rep.Broken() {
		t.last = rep
	}
}

// settle stores what the next request must bring, if the runtime is not given the last reply's calls: their results,
// and the line that the user will answer.
func (x *exchange) settle(given *reply.Reply) {
	last, r := x.thread.last, x.conv.Request
	if !x.inThread() || last == nil {
		return
	}
	var owed []string
	for _, call := range last.Native().Calls {
		if result := r.Dialect.Result(&call, notGiven); result != "" && len(given.Native().Calls) == 0 {
			owed = append(owed, r.ResultTurns(result)...)
		}
	}
	if x.thread.said != "" {
		owed = append(owed, r.Turn(transcript.Assistant, x.thread.said))
	}
	x.conv.Thread.Settle(owed)
}

func isAwaited(repair transcript.Repair) bool { return repair.Rule.Name == transcript.AwaitedResult }

const notGiven = "This call did not run."
