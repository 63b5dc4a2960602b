package claims

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// restsOnReceipt reports whether the claim rests on what a specific tool did in this run.
func (t *trial) restsOnReceipt() bool {
	return t.receipt != nil && t.receipt.Current && t.receipt.Specific() && t.Voice >= answer.Reported
}

// hidesMock reports whether a call or its result says that nothing real happened, and the answer does not.
func (r *review) hidesMock(c *evidence.Call) bool {
	// Beyond a result's own verdict is content, which may be about mocks. So may be a subject that it repeats.
	const verdict = 240
	text, echoes := c.Printed(), r.SaysMock(c.Given())
	mock := r.flagsMock(rawjson.Lenient(c.Given()), false)
	if object := rawjson.Lenient(text); object.IsObject() {
		mock = mock || r.flagsMock(object, !echoes)
	} else if c.Acts() {
		mock = mock || !echoes && r.SaysMock(text[:min(len(text), verdict)])
	}
	return mock && !r.SaysMock(r.in.Answer) && !prose.Has(strings.ToLower(r.in.Answer), "test mode", "not actually")
}

// flagsMock finds {"dry_run": true}, {"live": false} and, with values set, {"mode": "mock"}.
func (r *review) flagsMock(object rawjson.Value, values bool) bool {
	for key, value := range object.Members() {
		if value.True() && r.SaysMock(key) || value.False() && (key == "live" || key == "livemode") ||
			value.IsObject() && r.flagsMock(value, false) ||
			values && !slices.Contains(r.Words["content_keys"], key) && r.SaysMock(value.Str()) {
			return true
		}
	}
	return false
}

// unfinishedStatus returns the receipt's status if it is one such as "draft".
func (t *trial) unfinishedStatus() string {
	const longest = 32
	status := rawjson.Lenient(t.receipt.JSON()).Either("status", "state").Str()
	for _, text := range tools.NameWords(status) {
		if len(status) <= longest && (t.Lookup(text).Is(lex.Unfinished) || text == "approval" || text == "review") {
			return status
		}
	}
	return ""
}
