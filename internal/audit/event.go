// Package audit records what the guards did, and what they would have done.
package audit

import "time"

// Kind names an event.
type Kind string

// The kinds of event.
const (
	GuardBlock       Kind = "guard_block"
	SetAside         Kind = "set_aside"
	Recovered        Kind = "recovered"
	GaveUp           Kind = "gave_up"
	ThinkingStripped Kind = "thinking_stripped"
	FinalNudge       Kind = "final_nudge"
	FinalNudgeResult Kind = "final_nudge_result"
	FindingMade      Kind = "finding"
	AnswerWithheld   Kind = "answer_withheld"
	Unguarded        Kind = "unguarded"
	Repaired         Kind = "repaired"
	// ProbeUnknown is a probe that was neither blocked nor answered, and so showed nothing.
	ProbeUnknown Kind = "probe_unknown"
	CallDenied   Kind = "call_denied"
	CallAsked    Kind = "call_asked"
	CallApproved Kind = "call_approved"
	// CallPending is a call that awaits an operator's decision.
	CallPending Kind = "call_pending"
	// ReplyMended is a reply with a defect, which was mended or asked for again.
	ReplyMended Kind = "reply_mended"
	// RepairFailed is a mended history that did not get through.
	RepairFailed Kind = "repair_failed"
	// Forgotten is an operator's erasure of a conversation or, with no Conversation, of a whole tenant.
	Forgotten Kind = "forgotten"
	// Sent says what the runtime got, where a guard made that differ from upstream's reply.
	Sent Kind = "sent"
)

// The values of X-Turnguard-Action.
const (
	ActionRecovered = "recovered"
	ActionBlocked   = "guardrail_blocked"
	ActionNudged    = "nudged"
	ActionRestored  = "answer_restored"
	ActionFlagged   = "claim_flagged"
	ActionRepaired  = "repaired"
	ActionDenied    = "call_denied"
	ActionAsked     = "call_asked"
	ActionRemade    = "call_remade"
	ActionPending   = "call_pending"
	ActionMended    = "reply_mended"
)

// Reason says why traffic went unguarded, or why recovery gave up. The set is
// fixed, so a Reason can label a metric.
type Reason string

// Reasons for going unguarded.
const (
	UnreadableRequest Reason = "unreadable_request"
	UnreadableReply   Reason = "unreadable_reply"
	DuplicateKeys     Reason = "duplicate_keys"
	TooDeep           Reason = "too_deep"
	ReplyTooLarge     Reason = "reply_too_large"
	BufferFull        Reason = "buffer_full"
	ProviderState     Reason = "provider_state"
	WebSocket         Reason = "websocket"
	StoreError        Reason = "store_error"
	TooManyFacts      Reason = "too_many_facts"
	Panic             Reason = "panic"
	OverBudget        Reason = "budget"
	// UnknownAPI is a model call in a form that no dialect reads.
	UnknownAPI Reason = "unknown_api"
	// UnknownProtocol is a prompt that seems to teach calls as text, in a way that no protocol reads.
	UnknownProtocol Reason = "unknown_protocol"
	// UnknownEnding is a reply whose finish reason is not known to be normal or not.
	UnknownEnding Reason = "unknown_ending"
	// Alternatives is a request for several replies, of which guards see one.
	Alternatives Reason = "alternatives"
	// HeldTooLong is an answer that was let go before a guard could ask for a round.
	HeldTooLong Reason = "held_too_long"
)

// Reasons for giving up, beside OverBudget.
const (
	StillBlocked Reason = "still_blocked"
	Repeated     Reason = "repeated"
	Paused       Reason = "paused"
	RetryFailed  Reason = "retry_failed"
	// AllBlocked is a provider that blocks even a harmless result.
	AllBlocked Reason = "all_blocked"
)

// Outcome says how a block was classed, or how a nudge round ended.
type Outcome string

// Outcomes of a GuardBlock.
const (
	Recoverable     Outcome = "recover"
	Final           Outcome = "final"
	NothingToRemove Outcome = "nothing_to_remove"
)

// Outcomes of a FinalNudgeResult.
const (
	Delivered      Outcome = "delivered"
	DeliveryFailed Outcome = "delivery_failed"
	NotDelivered   Outcome = "not_delivered"
	Declined       Outcome = "declined"
	Checked        Outcome = "checked" // a round that only the claims guard asked for
	UpstreamFailed Outcome = "upstream_failed"
	NotStored      Outcome = "not_stored"
	OutOfSteps     Outcome = "max_steps"
	// Continued is a round whose answer was not held, so the run simply goes on.
	Continued Outcome = "continued"
	// CallStopped is a round that ended because its calls were refused, or need the user's yes.
	CallStopped Outcome = "call_stopped"
	// Ambiguous is a round that could not be told from another caller's.
	Ambiguous Outcome = "ambiguous"
	// Unmatched is an open round that no request continued, or a request whose round is not known.
	Unmatched Outcome = "unmatched"
)

// Incomplete is the outcome of an erasure that left something behind.
const Incomplete Outcome = "incomplete"

// ByUser is the By of a call that the conversation's own user approved.
const ByUser = "user"

// Event is one line of the audit log. Its strings are its own, and safe to keep.
type Event struct {
	Time         time.Time `json:"time"`
	Kind         Kind      `json:"event"`
	RequestID    string    `json:"request_id"`
	Conversation string    `json:"conversation"`
	Policy       string    `json:"policy"`
	Mode         string    `json:"mode"`
	Tenant       string    `json:"tenant,omitempty"`
	Dialect      string    `json:"dialect,omitempty"`
	Preset       string    `json:"preset,omitempty"`
	Guard        string    `json:"guard,omitempty"`
	Reason       Reason    `json:"reason,omitempty"`
	Outcome      Outcome   `json:"outcome,omitempty"`
	// Detail explains Reason. It never quotes a body.
	Detail    string `json:"detail,omitempty"`
	Signature string `json:"signature,omitempty"`
	Status    int    `json:"status,omitempty"`
	// Step is the step of recovery, 1 or 2; it is 0 for content known to be blocked.
	Step int `json:"step,omitempty"`
	// Count is how many results this recovery has set aside so far, or on a
	// GuardBlock how many it could.
	Count   int      `json:"count,omitempty"`
	Results []Result `json:"results,omitempty"`
	Files   []string `json:"files,omitempty"`
	// Text is model text that the runtime was not given or, on a Sent event, the text that it was.
	Text string `json:"text,omitempty"`
	// UpstreamIDs are the provider's request ids for this request so far.
	UpstreamIDs []string `json:"upstream_ids,omitempty"`
	// ExtraCalls and ExtraTokens are this request's totals so far.
	ExtraCalls  int `json:"extra_calls,omitempty"`
	ExtraTokens int `json:"extra_tokens,omitempty"`
	// Defect is what was wrong with a history or a reply.
	Defect string `json:"defect,omitempty"`
	// Stop is the way in which a turn stopped early.
	Stop string `json:"kind,omitempty"`
	// Tool is the tool of a call that was judged, and Rule the rule that decided. Any guard may name a rule.
	Tool string `json:"tool,omitempty"`
	Rule string `json:"rule,omitempty"`
	// Message is the guard's own sentence on what it found, or an operator's reason. It is stored in
	// shadow too, so whatever quotes the conversation belongs in Text.
	Message string `json:"message,omitempty"`
	// Approval is the id under which a call awaits, or got, an operator's decision.
	Approval string `json:"approval,omitempty"`
	// By says who approved or denied a call: ByUser, or an operator. It is empty where a rule decided.
	By string `json:"by,omitempty"`
	// Again is set on a finding that was audited when its round began, and still stands.
	Again bool `json:"again,omitempty"`
	// Got is set on a Sent event.
	Got *Got `json:"got,omitempty"`
	// Finding is set on the findings of the claims guard. Those of others have a Rule and a Message.
	*Finding
}

// Got describes the reply that went to the runtime. Its text is in Event.Text.
type Got struct {
	Status int `json:"status"`
	// Actions are the values of X-Turnguard-Action.
	Actions []string `json:"actions,omitempty"`
	// Calls names the tools that the reply calls.
	Calls []string `json:"calls,omitempty"`
}

// Result names a tool result without quoting it.
type Result struct {
	Tool   string `json:"tool"`
	CallID string `json:"call_id,omitempty"`
	Bytes  int    `json:"bytes"`
}

// Finding is one thing that the claims guard could not verify, or found wrong.
type Finding struct {
	ID          string `json:"id"`
	Severity    string `json:"severity"`
	Category    string `json:"category"`
	Source      string `json:"source"`
	Evidence    string `json:"evidence"`
	Blocking    bool   `json:"blocking"`
	RequiredFix string `json:"required_fix"`
}

// Sink receives events. It is called on the request path, from many
// goroutines, and must not block.
type Sink func(Event)
