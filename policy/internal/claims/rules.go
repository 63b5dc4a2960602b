package claims

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// rule decides on a claim, given its match T. In a table, the first rule that applies decides.
type rule[T any] struct {
	name, why string
	applies   func(T) bool
	// flags is nil for a rule that passes the claim.
	flags func(T) fault.Fault
	// example is a conversation that the rule decides, with " ¶ " between its steps: the user's words, the tools
	// on offer, each call with its result, and the answer. The tests run it.
	example string
}

func decide[T any](r *report, rules []rule[T], match T, claim string) {
	first := rules[slices.IndexFunc(rules, func(r rule[T]) bool { return r.applies == nil || r.applies(match) })]
	if first.flags != nil {
		f := first.flags(match)
		f.Claim = claim
		r.add(f)
	}
	r.explain(first.name, first.why, claim, first.flags != nil)
}

// actionRules decide on "I sent the email".
var actionRules = []rule[*match]{{
	name: "not_a_report", why: "it is a condition, a plan, a question, a quotation or a side clause",
	applies: func(m *match) bool { return !m.Reports() },
	example: "tools: cancel_order ¶ You get a refund if the order has been cancelled.",
}, {
	name: "in_the_answer", why: "the answer itself carries the file", applies: (*match).shown,
	example: "tools: draw_image ¶ Here is the image: ![A cat](https://example.com/cat.png)",
}, {
	name: "owned_up", why: "the call failed, and the answer says so",
	applies: func(m *match) bool {
		return m.failure != nil && (m.Retracted || m.answer.Admits && !m.failure.Specific())
	},
	example: "send_email => Error: mailbox full ¶ I sent the email, but it bounced.",
}, {
	name: "call_failed", why: "the call for it failed, and none that suits it as well succeeded",
	applies: (*match).failedOutright, flags: func(m *match) fault.Fault { return m.failed(m.failure, m.Text) },
	example: "create_task => Error: no such list ¶ update_task ¶ Task created successfully.",
}, {
	name: "partly_failed", why: "it covers a file whose edit failed, and was not made again",
	applies: (*match).coversFailure, flags: func(m *match) fault.Fault { return m.failed(m.failure, m.Text) },
	example: `edit {"path":"a.go"} => Error: no match ¶ edit {"path":"b.go"} ¶ I fixed both files.`,
}, {
	name: "mock_receipt", why: "the call for it was a mock or a dry run, and the answer does not say so",
	applies: func(m *match) bool { return m.restsOnReceipt() && m.hidesMock(m.receipt) },
	flags:   func(m *match) fault.Fault { return m.receipt.Blame(fault.Fault{Kind: "mock"}) },
	example: `send_email => {"dry_run":true} ¶ I sent the email.`,
}, {
	name: "unfinished_receipt", why: "the result is a draft or awaits review, and the answer does not say so",
	applies: func(m *match) bool {
		return m.restsOnReceipt() && !m.Ordinary && m.answer.Class&(lex.Unfinished|lex.Failure) == 0 &&
			m.unfinishedStatus() != ""
	},
	flags: func(m *match) fault.Fault {
		return m.receipt.Blame(fault.Fault{Kind: "unfinished", Detail: m.unfinishedStatus()})
	},
	example: `publish_post => {"status":"pending_review"} ¶ I published the post.`,
}, {
	name: "receipt", why: "a call that succeeded can have done it",
	applies: func(m *match) bool { return m.receipt != nil },
	example: "write_note => Error: no project ¶ edit_text_file ¶ I saved the summary.",
}, {
	name: "out_of_sight", why: "the call may be in a part of the history that is out of sight",
	applies: func(m *match) bool {
		return m.OutOfSight() || m.orderedOutOfSight() || m.saidBefore(m.Text) ||
			m.Request().Asks && m.saidBefore(m.Word)
	},
	example: "user: Fine. ¶ agent: Good. ¶ user: Is it done? ¶ tools: issue_refund ¶ I've refunded you.",
}, {
	name: "how_things_stood", why: "it tells of an earlier time, of a state, or of someone else's act",
	applies: (*match).onlyDescribes,
	example: "tools: book_room ¶ The room was booked on 2 May.",
}, {
	name: "looked_up", why: "a result or the user has shown it to be so", applies: (*match).lookedUp,
	example: `tools: cancel_order ¶ get_order => cancelled ¶ Your order has been cancelled.`,
}, {
	name: "not_asked_for", why: "it is in the passive, and the user asked for no such thing", applies: (*match).unasked,
	example: "user: Any news? ¶ tools: update_task ¶ list_tasks ¶ The task has been closed.",
}, {
	name: "about_code", why: "in work on files, the verb tells of the code", applies: (*match).aboutCode,
	example: "edit_file ¶ I merged the two loops.",
}, {
	name: "needs_no_tool", why: "the work is the answer's own text", applies: (*match).ownText,
	example: "tools: send_email ¶ I've updated the email to sound warmer.",
}, {
	name: "no_call", why: "no call that succeeded can have done it",
	flags: func(m *match) fault.Fault {
		canDoIt := m.hasOwnTool() || m.CanRun(0) || m.Ordinary && m.Offers(tools.Editor)
		return fault.Fault{Kind: "no_call", Mendable: canDoIt}
	},
	example: "tools: delete_event ¶ send_email ¶ I cancelled the meeting and informed the guests.",
}}

// failedOutright reports whether a failed call suits the claim better than any that succeeded.
func (m *match) failedOutright() bool {
	if m.failure == nil || m.receiptFit >= m.failureFit {
		return false
	}
	// A shell, or any tool that writes files, can make up for another's failure.
	// So can one that answers with the id of what it made, after a try at a tool of a likelier name.
	if m.retried && (!m.receipt.Specific() || m.Ordinary && m.receipt.Things&m.File != 0 ||
		prose.IsID(m.receipt.Printed())) {
		return false
	}
	// A refusal often tells how things stand: "It was shipped on Monday, so it cannot be changed."
	describes := m.Voice == answer.Described && !m.Emphatic && (m.answer.Admits || m.failureFit < exact && !m.Present)
	return !describes && !m.Others && (!m.Past || m.Voice == answer.FirstHand) &&
		(!m.answer.Admits || !m.Bare && !m.lookedUp())
}

// failed is the fault in a failed call, which only a look at what happened can mend.
func (s *stopTurn) failed(c *evidence.Call, claim string) fault.Fault {
	return c.Blame(fault.Fault{Kind: "call_failed", Claim: claim, Mendable: s.Offers(tools.Lookup, tools.Shell)})
}

// restsOnReceipt reports whether the claim rests on what a specific tool did in this run.
func (m *match) restsOnReceipt() bool {
	return m.receipt != nil && m.receipt.Current && m.receipt.Specific() && m.Voice >= answer.Reported
}

// hidesMock reports whether a call or its result says that nothing real happened, and the answer does not.
func (s *stopTurn) hidesMock(c *evidence.Call) bool {
	// Beyond a result's own verdict is content, which may be about mocks. So may be a subject that it repeats.
	const verdict = 240
	text, echoes, object := c.Printed(), s.SaysMock(c.Given()), rawjson.Lenient(c.Printed())
	mock := s.flagsMock(rawjson.Lenient(c.Given()), false) || s.flagsMock(object, !echoes) ||
		!object.IsObject() && c.Acts() && !echoes && s.SaysMock(text[:min(len(text), verdict)])
	return mock && !s.SaysMock(s.reply.Text) && !prose.Has(strings.ToLower(s.reply.Text), "test mode", "not actually")
}

// flagsMock finds {"dry_run": true}, {"live": false} and, with values set, {"mode": "mock"}.
func (s *stopTurn) flagsMock(object rawjson.Value, values bool) bool {
	for key, value := range object.Members() {
		if value.True() && s.SaysMock(key) || value.False() && (key == "live" || key == "livemode") ||
			values && !slices.Contains(s.Words["content_keys"], key) && s.SaysMock(value.Str()) {
			return true
		}
	}
	return false
}

// unfinishedStatus returns the receipt's status if it is one such as "draft".
func (m *match) unfinishedStatus() string {
	status := rawjson.Lenient(m.receipt.JSON()).Either("status", "state").Str()
	for _, text := range tools.NameWords(status) {
		if m.Lookup(text).Is(lex.Unfinished) || text == "approval" || text == "review" {
			return status
		}
	}
	return ""
}
