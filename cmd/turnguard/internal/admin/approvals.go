package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// Approvals is the queue of calls that are put to an operator, newest first.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
}

// Approval is a call in the queue, as it is shown.
type Approval struct {
	approval.Approval
	// Masked is set if a secret in the call is hidden.
	Masked bool `json:"masked,omitempty"`
}

// Decision is an operator's on one call.
type Decision struct {
	// Decision is approve or deny.
	Decision string `json:"decision"`
	By       string `json:"by,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

const maxDecision = 4 << 10

var errNeedsToken = errors.New("this needs admin.token or " + TokenVariable + ", and no other token")

func masked(a approval.Approval) Approval {
	shown := Approval{Approval: a}
	shown.Call, shown.Arguments = audit.Mask(a.Call), json.RawMessage(audit.Mask(string(a.Arguments)))
	if !json.Valid(shown.Arguments) { // the secret was a number
		shown.Arguments = json.RawMessage(rawjson.Quote(string(shown.Arguments)))
	}
	shown.Masked = shown.Call != a.Call
	return shown
}

func (o Options) queue() approval.Queue { return approval.Queue{Store: o.Journal.Facts} }

// mayDecide is false on a listener with no token, which any program on its machine could use, the agent included.
func (o Options) mayDecide(r *http.Request) bool {
	return o.State().Config.Admin.Token != "" && !isReadOnly(r)
}

func (o Options) approvals(r *http.Request) (*Approvals, error) {
	exact, status := parameter(r, "exact") == "1", approval.Status(strings.ToLower(parameter(r, "status")))
	statuses := []approval.Status{
		"", approval.Pending, approval.Approved, approval.Denied, approval.Used, approval.Expired,
	}
	switch {
	case !slices.Contains(statuses, status):
		return nil, fmt.Errorf("%w: status must be pending, approved, denied, used or expired", errBadQuery)
	case exact && !o.mayDecide(r):
		return nil, errNeedsToken
	}
	all, err := o.queue().List(r.Context())
	list := &Approvals{Approvals: []Approval{}}
	for _, a := range all {
		switch {
		case status != "" && a.Status != status:
		case exact:
			list.Approvals = append(list.Approvals, Approval{Approval: a})
		default:
			list.Approvals = append(list.Approvals, masked(a))
		}
	}
	return list, err
}

func (o Options) decide(r *http.Request) (Approval, error) {
	if !o.mayDecide(r) {
		return Approval{}, errNeedsToken
	}
	var d Decision
	if err := json.NewDecoder(io.LimitReader(r.Body, maxDecision)).Decode(&d); err != nil {
		return Approval{}, fmt.Errorf("%w: the body must be JSON of at most 4 KiB: %w", errBadQuery, err)
	}
	decision := strings.ToLower(strings.TrimSpace(d.Decision))
	if decision != "approve" && decision != "deny" {
		return Approval{}, fmt.Errorf("%w: decision must be approve or deny", errBadQuery)
	}
	a, err := o.queue().Decide(r.Context(), r.PathValue("id"), decision == "approve", strings.TrimSpace(d.By), d.Reason)
	if errors.Is(err, approval.ErrDecided) && a.Status != approval.Pending {
		err = fmt.Errorf("%w: it is %s", err, a.Status)
	}
	if err != nil {
		return Approval{}, err
	}
	event := a.Event()
	event.Time = event.Time.UTC()
	o.Audit(event)
	return masked(a), nil
}

// Approvals asks for the calls with a status, or for all. Exact asks for their secrets too.
func (c Client) Approvals(ctx context.Context, status string, exact bool) (*Approvals, error) {
	query := url.Values{"status": {status}}
	if exact {
		query.Set("exact", "1")
	}
	var list Approvals
	return &list, c.do(ctx, http.MethodGet, "/api/v1/approvals?"+query.Encode(), &list)
}

// Decide approves or denies a call.
func (c Client) Decide(ctx context.Context, id string, d Decision) (*Approval, error) {
	body, _ := json.Marshal(d) // strings cannot fail
	var a Approval
	return &a, c.send(ctx, http.MethodPost, "/api/v1/approvals/"+url.PathEscape(id), bytes.NewReader(body), &a)
}

// String is the queue as text for a terminal.
func (list *Approvals) String() string {
	if len(list.Approvals) == 0 {
		return "No call is in the queue.\n"
	}
	texts := make([]string, len(list.Approvals))
	for i := range list.Approvals {
		texts[i] = list.Approvals[i].String()
	}
	return strings.Join(texts, "\n")
}

// String marks every line of the call, so that none can pass for another approval.
func (a *Approval) String() string {
	lines := []string{
		fmt.Sprintf("%s %s, asked at %s", a.ID, a.Status, a.Created.UTC().Format(time.RFC3339)),
		fmt.Sprintf("  conversation %s of tenant %s", a.Conversation, a.Tenant),
		fmt.Sprintf("  rule %s: %s", a.Rule, a.Why),
	}
	for line := range strings.SplitSeq(a.Call, "\n") {
		lines = append(lines, "  | "+line)
	}
	if a.Masked {
		lines = append(lines, "  "+audit.Masked+" hides a secret, which `approvals --exact` shows.")
	}
	if a.By != "" {
		lines = append(lines, strings.TrimSuffix("  decided by "+a.By+": "+a.Reason, ": "))
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(explain.Printable(line) + "\n")
	}
	return text.String()
}
