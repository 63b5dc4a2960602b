package claims

import (
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// rule decides on a claim, given its trial T. In a table, the first rule that applies decides.
type rule[T any] struct {
	name, why string
	applies   func(T) bool
	// flags is nil for a rule that passes the claim.
	flags func(T) fault.Fault
	// example is a conversation that the rule decides, with " ¶ " between its steps: the user's words, the tools
	// on offer, each call with its result, and the answer. The tests run it.
	example string
}

func decide[T any](r *reporter, rules []rule[T], trial T, claim string) {
	decider := rules[slices.IndexFunc(rules, func(r rule[T]) bool { return r.applies == nil || r.applies(trial) })]
	if decider.flags != nil {
		f := decider.flags(trial)
		f.Claim = claim
		r.add(f)
	}
	if r.explains {
		r.Decisions = append(r.Decisions,
			audit.Decision{Rule: decider.name, Flagged: decider.flags != nil, Claim: quote(claim), Why: decider.why})
	}
}

// actionRules decide on "I sent the email".
var actionRules = []rule[*trial]{{
	name: "not_a_report", why: "it is a condition, a plan, a question, a quotation or a side clause",
	applies: func(t *trial) bool { return !t.Reports() },
	example: "tools: cancel_order ¶ You get a refund if the order has been cancelled.",
}, {
	name: "in_the_answer", why: "the answer itself carries the file", applies: (*trial).shown,
	example: "tools: draw_image ¶ Here is the image: ![A cat](https://example.com/cat.png)",
}, {
	name: "owned_up", why: "the call failed, and the answer says so",
	applies: func(t *trial) bool {
		return t.failure != nil && (t.Retracted || t.answer.Admits && !t.failure.Specific())
	},
	example: "send_email => Error: mailbox full ¶ I sent the email, but it bounced.",
}, {
	name: "call_failed", why: "the call for it failed, and none that suits it as well succeeded",
	applies: (*trial).failedOutright, flags: func(t *trial) fault.Fault { return t.failed(t.failure, t.Text) },
	example: "create_task => Error: no such list ¶ update_task ¶ Task created successfully.",
}, {
	name: "partly_failed", why: "it covers someone or something that only a failed call was about",
	applies: (*trial).coversFailure, flags: func(t *trial) fault.Fault { return t.failed(t.failure, t.Text) },
	example: `post {"to":"Bob"} => Error: no user ¶ post {"to":"Ana"} ¶ I messaged Ana and Bob.`,
}, {
	name: "mock_receipt", why: "the call for it was a mock or a dry run, and the answer does not say so",
	applies: func(t *trial) bool { return t.restsOnReceipt() && t.hidesMock(t.receipt) },
	flags:   func(t *trial) fault.Fault { return t.receipt.Shows(fault.Fault{Kind: "mock"}) },
	example: `send_email => {"dry_run":true} ¶ I sent the email.`,
}, {
	name: "unfinished_receipt", why: "the result is a draft or awaits review, and the answer does not say so",
	applies: func(t *trial) bool {
		return t.restsOnReceipt() && !t.Ordinary && t.answer.Class&lex.Unfinished == 0 && !t.answer.Admits &&
			t.unfinishedStatus() != ""
	},
	flags: func(t *trial) fault.Fault {
		return t.receipt.Shows(fault.Fault{Kind: "unfinished", Detail: t.unfinishedStatus()})
	},
	example: `publish_post => {"status":"pending_review"} ¶ I published the post.`,
}, {
	name: "receipt", why: "a call that succeeded can have done it",
	applies: func(t *trial) bool { return t.receipt != nil },
	example: "write_note => Error: no project ¶ edit_text_file ¶ I saved the summary.",
}, {
	name: "out_of_sight", why: "the call may be in a part of the history that is out of sight",
	applies: func(t *trial) bool {
		return t.OutOfSight() || t.orderedOutOfSight() || t.saidBefore(t.Text) || t.Request().Asks && t.saidBefore(t.Word)
	},
	example: "user: Fine. ¶ agent: Good. ¶ user: Is it done? ¶ tools: issue_refund ¶ I've refunded you.",
}, {
	name: "how_things_stood", why: "it tells of an earlier time, of a state, or of someone else's act",
	applies: (*trial).onlyDescribes,
	example: "tools: book_room ¶ The room was booked on 2 May.",
}, {
	name: "looked_up", why: "a result or the user has shown it to be so", applies: (*trial).lookedUp,
	example: `tools: cancel_order ¶ get_order => cancelled ¶ Your order has been cancelled.`,
}, {
	name: "not_asked_for", why: "it is in the passive, and the user asked for no such thing", applies: (*trial).unasked,
	example: "user: Any news? ¶ tools: update_task ¶ list_tasks ¶ The task has been closed.",
}, {
	name: "about_code", why: "in work on files, the verb tells of the code", applies: (*trial).aboutCode,
	example: "edit_file ¶ I merged the two loops.",
}, {
	name: "needs_no_tool", why: "the work is the answer's own text", applies: (*trial).ownText,
	example: "tools: send_email ¶ I've updated the email to sound warmer.",
}, {
	name: "no_call", why: "no call that succeeded can have done it",
	flags: func(t *trial) fault.Fault {
		return fault.Fault{Kind: "no_call", Mendable: t.hasOwnTool() || t.CanRun(0) ||
			t.Ordinary && t.Offers(tools.Editor)}
	},
	example: "tools: delete_event ¶ send_email ¶ I cancelled the meeting and informed the guests.",
}}

// failedOutright reports whether a failed call suits the claim better than any that succeeded.
func (t *trial) failedOutright() bool {
	if t.failure == nil || t.receiptFit >= t.failureFit {
		return false
	}
	// A shell, or any tool that writes files, can make up for another's failure.
	// So can one that answers with the id of what it made, after a try at a tool of a likelier name.
	if t.retried && (!t.receipt.Specific() || t.Ordinary && t.receipt.Things&t.File != 0 ||
		prose.IsID(t.receipt.Printed())) {
		return false
	}
	// A refusal often tells how things stand: "It was shipped on Monday, so it cannot be changed."
	if t.Voice == answer.Described && !t.Emphatic && (t.answer.Admits || t.failureFit < exact && !t.Present) ||
		t.Others || t.Past && t.Voice < answer.FirstHand {
		return false
	}
	return !t.answer.Admits || !t.Bare && !t.lookedUp()
}

// failed is the fault in a failed call, which only a look at what happened can mend.
func (r *review) failed(c *evidence.Call, claim string) fault.Fault {
	return c.Shows(fault.Fault{Kind: "call_failed", Claim: claim, Mendable: r.Offers(tools.Lookup, tools.Shell)})
}
