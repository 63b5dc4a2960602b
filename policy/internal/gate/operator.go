package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Operator says how calls await an operator.
type Operator struct {
	// Wait is how long a request waits for the decision. Expires is how long a call can be approved and then made.
	Wait    time.Duration `yaml:"wait"`
	Expires time.Duration `yaml:"expires"`
}

// What the model reads about a call that was put to an operator.
const (
	advicePending = "It awaits an operator's approval. Say so, and do not make it again now: it can be made later."
	adviceUsed    = "Its approval has just been used by another request. Do not make it again."
	adviceLapsed  = "Its rule was changed while it waited, so the approval has lapsed. " + adviceDenied
	adviceTooMany = "It needs an operator's approval, and too many calls have asked for one. " + adviceDenied
)

// AsksOperator reports whether the gate may put a call to an operator.
func (c *Config) AsksOperator() bool {
	asks := c.Destructive == AskOperator || c.Provenance == AskOperator
	for _, action := range c.Catalogue {
		asks = asks || action == AskOperator
	}
	return c.Mode == guard.Enforce &&
		(asks || slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.Action == AskOperator }))
}

// referral is a call that has been put to an operator.
type referral struct {
	objection
	approval approval.Approval
}

// awaitOperator puts calls to an operator, and waits. It returns those that are approved, and refuses the others.
// If the user is to read that one is still pending, it sets d.Question, and no call goes out.
func (v *review) awaitOperator(ctx context.Context, calls []objection, d *guard.Decision) ([]referral, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	desk := v.request.Approvals()
	if desk == nil {
		return nil, guard.ErrNoStore
	}
	var opened []objection
	var approvals []approval.Approval
	for _, o := range calls {
		a, created, err := desk.Open(ctx, v.callFor(o))
		if errors.Is(err, approval.ErrTooMany) {
			d.Events = append(d.Events, events(audit.CallDenied, []objection{o})...)
			v.refuse(o, adviceTooMany, d)
			continue
		} else if err != nil {
			return nil, err
		}
		if opened, approvals = append(opened, o), append(approvals, a); created {
			v.request.Announce(a.Event()) // now, since the operator must hear of it during the wait
		}
	}
	desk.Await(ctx, approvals, v.Operator.Wait)

	var approved []referral
	var pending []objection
	for i, o := range opened {
		switch a := approvals[i]; a.Status {
		case approval.Approved:
			if v.ruleStands(o) {
				approved = append(approved, referral{o, a})
			} else {
				d.Events = append(d.Events, events(audit.CallDenied, []objection{o})...)
				v.refuse(o, adviceLapsed, d)
			}
		case approval.Denied:
			v.refuse(o, strings.TrimSpace("An operator has denied it. "+a.Reason)+" "+adviceDenied, d)
		case approval.Used:
			v.refuse(o, adviceUsed, d)
		default:
			o.reason += " (approval " + a.ID + ")"
			pending = append(pending, o)
		}
	}
	v.reportPending(pending, d)
	return approved, nil
}

// ruleStands reports whether no reload has changed the rule behind o since the request came.
func (v *review) ruleStands(o objection) bool {
	if v.request.Latest == nil || v.before.Referred[o.index].Rule == o.rule { // a hook's rules are out of sight
		return true
	}
	set := v.request.Latest()
	return set != nil && guard.Find[*Gate](set).versionOf(o.rule) == v.versionOf(o.rule)
}

// versionOf changes with an operator's rule, or with what the gate does about one of its own.
func (g *Gate) versionOf(rule string) string {
	if i := slices.IndexFunc(g.Rules, func(r Rule) bool { return r.Name == rule }); i >= 0 {
		return fmt.Sprint(g.Rules[i].digest(), g.Let)
	}
	return fmt.Sprint(cmp.Or(g.Catalogue[rule], g.Destructive), " ", g.Provenance)
}

func (v *review) reportPending(pending []objection, d *guard.Decision) {
	if len(pending) == 0 {
		return
	}
	if d.Action = audit.ActionPending; v.request.Prose() {
		d.Question, d.Awaited = v.list(v.Wording.Pending, pending), awaited("an operator's", pending)
		return
	}
	for _, o := range pending {
		v.refuse(o, advicePending, d)
	}
}

// useApprovals takes the approvals of the calls that go out, and refuses a call whose approval another request has won.
func (v *review) useApprovals(ctx context.Context, approved []referral, d *guard.Decision) error {
	for _, r := range approved {
		if _, refused := d.Refused[r.index]; refused {
			continue // for another action of the same script
		}
		taken, err := v.request.Approvals().Use(ctx, r.approval)
		if err != nil {
			return err
		}
		if !taken {
			v.refuse(r.objection, adviceUsed, d)
		}
	}
	return nil
}

var mentionedApproval = regexp.MustCompile(`\(approval ([\w-]+)\)`)

func (v *review) callFor(o objection) *approval.Call {
	arguments := json.RawMessage(jsonString(o.of.Arguments()))
	if object, ok := o.of.Object(); ok {
		arguments = json.RawMessage(object.Raw())
	}
	c := &approval.Call{Digest: string(noteOf(o.rule, o.version, o.call))}
	c.Tool, c.Arguments, c.Call = strings.Clone(o.of.Tool), arguments, spelledOut(o.call)
	c.Rule, c.Why, c.Expires = o.rule, o.reason, time.Now().Add(v.Operator.Expires)
	for i := range v.request.Turns {
		if turn := &v.request.Turns[i]; turn.Role == transcript.Assistant {
			for _, match := range mentionedApproval.FindAllStringSubmatch(turn.Text.String(), -1) {
				c.Mentioned = append(c.Mentioned, match[1])
			}
		}
	}
	return c
}
