package repair_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/policy"
)

var guards = policy.Default().Guards(nil, http.Header{}.Get)

// A provider returns its refusal of a body, or nil.
type provider func(body string) *guard.Refusal

func strict(path string, rules ...fake.Rule) provider {
	p := &fake.Provider{Quiet: true, Rules: rules, Model: func(*fake.Request) fake.Reply { return fake.Say("Done.") }}
	return func(body string) *guard.Refusal {
		w := httptest.NewRecorder()
		p.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
		if w.Code == http.StatusOK {
			return nil
		}
		return &guard.Refusal{Status: w.Code, Body: w.Body.String()}
	}
}

// saying gives all of p's refusals the same words.
func (p provider) saying(words string) provider {
	return func(body string) *guard.Refusal {
		refusal := p(body)
		if refusal != nil {
			refusal.Body = object("error", object("message", q(words)))
		}
		return refusal
	}
}

// mended is what came of a refused request.
type mended struct {
	// sent is the body that got through, if one did.
	sent    string
	retries int
	defects []string
	stored  []byte
	last    *guard.Refusal
	// provisional is set if the edits serve one request alone.
	provisional bool
}

func read(t *testing.T, path, body string) *dialect.Request {
	t.Helper()
	d, _ := dialects.ForPath(path)
	req, err := dialect.Read(d, []byte(body))
	require.NoError(t, err, body)
	return req
}

// mend plays the round loop's part.
func mend(t *testing.T, path, body string, send provider) (m mended) {
	t.Helper()
	first := send(body)
	require.NotNil(t, first, "the provider accepts the damaged history")
	req := read(t, path, body)
	r := guards.NewRequest(&req.Transcript, http.Header{}.Get)
	var repair guard.Mender
	for e, g := range guard.Each[guard.Mender](guards) {
		if e.Name == "repair" {
			repair = g
		}
	}
	var trials []guard.Trial
	for m.last = first; ; {
		retry := repair.Mend(r, *first, trials).Retry
		if retry == nil {
			return m
		}
		m.retries++
		sent := string(req.Rewrite(retry.Edits))
		if m.last = send(sent); m.last == nil {
			for _, e := range retry.Events {
				m.defects = append(m.defects, e.Defect)
			}
			m.sent, m.provisional = sent, retry.Provisional
			m.stored, _ = json.Marshal(fact.Learn(&req.Transcript, r.Edits, retry.Edits))
			return m
		}
		trials = append(trials, guard.Trial{Retry: retry, Refusal: m.last})
	}
}

// replay returns body as a replica would send it, which knows only the stored facts.
func (m mended) replay(t *testing.T, path, body string) string {
	t.Helper()
	var facts []fact.Fact
	require.NoError(t, json.Unmarshal(m.stored, &facts))
	req := read(t, path, body)
	return string(req.Rewrite(fact.Remember(facts).Edits(&req.Transcript, req.Dialect.Name(), nil)))
}
