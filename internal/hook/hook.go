// Package hook is the guard that asks a server of the operator's what to do with a reply.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	public "github.com/turnguard/turnguard/policy/guard"
)

const (
	defaultTimeout = 2 * time.Second
	// maxAnswer bounds what is read of a hook's answer.
	maxAnswer = 1 << 20
	// failedRule is the rule of the events of a hook that gave no usable answer.
	failedRule = "hook_failed"
)

// Hook is one server, as a policy lists it.
type Hook struct {
	Name    string        `yaml:"name"`
	URL     *url.URL      `yaml:"url"`
	Mode    guard.Mode    `yaml:"mode"`
	Timeout time.Duration `yaml:"timeout"`
}

// Question is the body that a hook is sent.
type Question struct {
	Run   *public.View `json:"run"`
	Reply public.Reply `json:"reply"`
}

// Answer is the body that it sends back. The empty one passes the reply.
type Answer struct {
	Calls    []Ruling         `json:"calls"`
	Nudge    string           `json:"nudge"`
	Append   string           `json:"append"`
	Findings []public.Finding `json:"findings"`
}

// Ruling is a hook's word on one call.
type Ruling struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	Reason string `json:"reason"`
}

// The actions of a Ruling, which are the gate's.
const allow, ask, askOperator, deny = "allow", "ask", "ask_operator", "deny"

// client follows no redirect, which would carry a conversation to a host that the config does not name.
var client = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type unaskedKey struct{}

// Unasked returns a context under which no hook is sent anything.
func Unasked(ctx context.Context) context.Context { return context.WithValue(ctx, unaskedKey{}, true) }

// Needs implements guard.Judge. A hook is not asked beforehand, so it may want anything that needs no text held.
func (*Hook) Needs(*guard.Request) guard.Need {
	return guard.MayAudit | guard.MayAppend | guard.MayNudge | guard.MayStop
}

// Judge implements guard.Judge. A hook that fails lets no call out, and lets text pass.
func (h *Hook) Judge(ctx context.Context, r *guard.Request, reply *guard.Reply) guard.Decision {
	if reply.Kind == guard.Other || h.Mode == guard.Off || ctx.Value(unaskedKey{}) != nil {
		return guard.Decision{}
	}
	calls, holders := r.ViewCalls(reply.Calls)
	for i := range calls {
		// Some providers give calls no id, or all the same, and calls inside one wrapper share its id.
		if calls[i].ID == "" || slices.ContainsFunc(calls[:i], func(c public.Call) bool { return c.ID == calls[i].ID }) {
			calls[i].ID += "#" + strconv.Itoa(i)
		}
	}
	answer, err := h.post(ctx, Question{r.View(), public.Reply{Text: reply.Text, Calls: calls}})
	if err != nil {
		return h.failed(reply, err)
	}
	var d guard.Decision
	if reply.Kind == guard.Answer {
		d = guard.ForAnswer(public.Decision{Nudge: answer.Nudge, Append: answer.Append}, h.Needs(r), r)
	} else if d, err = h.forCalls(answer.Calls, calls, holders); err != nil {
		return h.failed(reply, err)
	}
	d.Events = append(d.Events, guard.Findings(answer.Findings)...)
	return d
}

func (h *Hook) post(ctx context.Context, q Question) (answer Answer, err error) {
	timeout := cmp.Or(h.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not answer within %v", timeout))
	defer cancel()
	body, err := json.Marshal(q)
	if err != nil {
		return answer, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL.String(), bytes.NewReader(body))
	if err != nil {
		return answer, errors.New("its URL is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return answer, wrapped.Err // the URL may hold a secret
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return answer, fmt.Errorf("it answered %d", resp.StatusCode)
	}
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer)); err != nil {
		return answer, err
	}
	// Neither the null of a handler that forgot to return nor a misspelt key may pass for consent.
	if !json.Valid(body) || bytes.TrimSpace(body)[0] != '{' {
		return answer, errors.New("its answer is not one JSON object of up to 1 MiB; {} passes a reply")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&answer); err != nil {
		return answer, fmt.Errorf("its answer is not valid: %w", err)
	}
	return answer, nil
}

func (h *Hook) forCalls(rulings []Ruling, calls []public.Call, holders []int) (guard.Decision, error) {
	d := guard.Decision{Refused: map[int]string{}, Referred: map[int]guard.Referral{}}
	var reasons []string
	for _, ruling := range rulings {
		i := slices.IndexFunc(calls, func(call public.Call) bool { return call.ID == ruling.ID })
		if i < 0 {
			return d, errors.New("its answer names a call that the reply does not have")
		}
		event := audit.Event{Tool: calls[i].Tool, Rule: h.Name, Text: string(calls[i].Args)}
		switch ruling.Action {
		case allow:
			continue
		case deny:
			event.Kind, d.Refused[holders[i]] = audit.CallDenied, guard.RefusedCall+ruling.Reason
			reasons = append(reasons, ruling.Reason)
		case ask, askOperator:
			operator := ruling.Action == askOperator || d.Referred[holders[i]].Operator
			d.Referred[holders[i]] = guard.Referral{Rule: h.Name, Reason: ruling.Reason, Operator: operator}
			if event.Kind = audit.CallAsked; h.Mode == guard.Enforce {
				continue // the gate asks, and audits that
			}
		default:
			return d, errors.New("its answer has an action other than allow, ask, ask_operator and deny")
		}
		d.Events = append(d.Events, event)
	}
	d.Otherwise = strings.Join(append([]string{guard.NotAllowed}, reasons...), " ")
	return d, nil
}

func (h *Hook) failed(reply *guard.Reply, err error) guard.Decision {
	event := audit.Event{Kind: audit.FindingMade, Rule: failedRule, Message: "The hook failed: " + err.Error()}
	if reply.Kind != guard.Calls {
		return guard.Decision{Events: []audit.Event{event}}
	}
	// Asking the model again would not bring the hook back.
	event.Kind, event.Tool = audit.CallDenied, reply.Calls[0].Tool
	return guard.Decision{Events: []audit.Event{event}, Question: "A check of my next step is not working, so I have not taken it."}
}
