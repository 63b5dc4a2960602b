package guard

import (
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/protocol"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	public "github.com/turnguard/turnguard/policy/guard"
)

// The request headers that steer the guards.
const (
	headerAddressed = "X-Turnguard-Addressed"
	headerPhase     = "X-Turnguard-Phase"
	headerStaged    = "X-Turnguard-Staged-Files"
)

// Habits is what a policy knows about its runtime.
type Habits struct {
	History transcript.Habits `yaml:",inline"`
	Tools   tools.Habits      `yaml:",inline"`
	Forms   protocol.Habits   `yaml:",inline"`
	// SideRequests are the runtime's own, such as a summary or a title.
	SideRequests transcript.Signs `yaml:"side_requests"`
	// Subagents are requests in which another model has written the user's turn.
	Subagents transcript.Signs `yaml:"subagents"`
	// Unattended are requests whose answer nobody is there to read.
	Unattended transcript.Signs `yaml:"unattended"`
}

// Request is what guards know of a runtime's request.
type Request struct {
	*transcript.Run
	// Actions reads the calls of the history, and of a reply to it.
	Actions *tools.Reader
	// Staged names the user's own files.
	Staged []string
	// Phase is set for a stage of a pipeline, which has its own output contract.
	Phase bool
	// Addressed is false where no user will read the answer.
	Addressed bool
	// Subagent reports whether another model stands in the user's place. It may have to ask the store.
	Subagent func() bool
	// Now is when the request came.
	Now time.Time

	// Edits are those that the request goes upstream with. The loop sets this and what follows.
	Edits transcript.Edits
	// Alternatives is set when several replies are asked for.
	Alternatives bool
	// FixedTools is set where a retry cannot be offered fewer tools.
	FixedTools bool
	// MayNudge is false if the run has had its nudge, or cannot have one.
	MayNudge bool
	Notes    Notes
	// Approvals opens the operators' queue. It returns nil where there is none.
	Approvals func() *approval.Desk
	// Latest, unless nil, returns the request's guards as a reload may since have left them, or nil if its policy is gone.
	Latest func() *Set
	// Waiting returns the calls in whose place the runtime got the question at that turn, if they can be made again.
	Waiting func(question int) []transcript.Call
	// Announce audits an event of the gate's at once, and not when the guard has decided.
	Announce func(audit.Event)
	// Memory is the conversation's facts.
	Memory *fact.Memory
	// Toolbox reads the tools' declarations, each time it is called.
	Toolbox func() transcript.Toolbox

	view *public.View
}

// NewRequest prepares t, which came with the given headers, for the guards of s.
func (s *Set) NewRequest(t *transcript.Transcript, header func(name string) string) *Request {
	run := t.Run(s.History)
	r := &Request{
		Run:       run,
		Phase:     header(headerPhase) != "",
		Addressed: !strings.EqualFold(header(headerAddressed), "false") && !s.Unattended.MatchRun(run, header),
		Subagent:  func() bool { return s.Subagents.MatchRun(run, header) },
		Approvals: func() *approval.Desk { return nil },
		Waiting:   func(int) []transcript.Call { return nil },
		Notes:     noNotes{},
		Memory:    new(fact.Memory),
		Toolbox:   func() (none transcript.Toolbox) { return none },
	}
	r.Side = r.Side || s.SideRequests.Match(t, header)
	r.Actions = tools.NewReader(r.Run, &s.Tools)
	for name := range strings.SplitSeq(header(headerStaged), ",") {
		if name = strings.TrimSpace(name); name != "" {
			r.Staged = append(r.Staged, name)
		}
	}
	return r
}

// Fixed reports whether the answer's text must go out as the model wrote it.
func (r *Request) Fixed() bool { return r.Phase || r.WantsJSON }

// Prose reports whether a line of turnguard's can end the turn: a person will read it, and the runtime can take it.
func (r *Request) Prose() bool { return r.Addressed && !r.Fixed() && !r.MustCall && !r.Subagent() }
