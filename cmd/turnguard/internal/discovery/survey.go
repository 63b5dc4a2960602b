package discovery

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/hook"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

// Survey takes an inventory of recorded traffic, as a config would have treated it.
type Survey struct {
	config        *config.Config
	seen          Inventory
	conversations map[string]bool
}

// NewSurvey returns an empty survey.
func NewSurvey(cfg *config.Config) *Survey {
	return &Survey{config: cfg, seen: Inventory{}, conversations: map[string]bool{}}
}

// Add takes in one exchange, or says why it cannot.
func (s *Survey) Add(ctx context.Context, e *recording.Exchange) error {
	path, _, _ := strings.Cut(e.Request.Path, "?")
	d, endpoint := dialects.ForPath(path)
	if d == nil {
		return errors.New("no dialect reads its path")
	}
	if endpoint.Ancillary {
		return nil
	}
	if _, err := dialect.Read(d, e.Request.Body); err != nil {
		return err
	}
	upstream := trip.Func(func(req *http.Request) (*http.Response, error) {
		defer req.Body.Close()
		if trip.CallOf(req.Context()).Purpose != trip.Forward {
			return nil, errors.New("a survey makes no extra call")
		}
		return e.FirstReply().Response()
	})
	options := s.config.TransportOptions(&config.Route{Policy: "default"})
	options.Select = func(caller proxy.Caller) *policy.Policy { return s.policyFor(e, caller.Model) }
	inspect := func(set *guard.Set, r *guard.Request) {
		conversation := cmp.Or(e.Conversation, opening(r.Transcript))
		s.seen.Add(set, r, !s.conversations[conversation])
		s.conversations[conversation] = true
	}
	header := e.Request.Header.HTTP()
	header.Set("Authorization", "Bearer survey")
	got, err := player.New(upstream, options).Play(hook.Unasked(ctx), player.Request{
		Path: e.Request.Path, Header: header, Body: e.Request.Body, Time: e.Time, Inspect: inspect,
	})
	if err != nil {
		return err
	}
	for _, event := range got.Events {
		if counted, ok := event.Intervention(); ok {
			s.seen.fire(event.Policy, counted, 1)
		}
	}
	return nil
}

// Report returns what has been seen so far.
func (s *Survey) Report() *Report { return s.seen.Report(s.config.Policies) }

// policyFor follows the route that e's address would reach, or the config's only one.
func (s *Survey) policyFor(e *recording.Exchange, model string) *policy.Policy {
	address := strings.TrimSuffix(e.Route, "/") + e.Request.Path
	for i, route := range s.config.Routes {
		if len(s.config.Routes) == 1 || strings.HasPrefix(address, strings.TrimSuffix(route.Prefix, "/")+"/") {
			return s.config.PolicyFor(&s.config.Routes[i], e.Caller(model))
		}
	}
	return cmp.Or(s.config.Policies[e.Policy], s.config.Policies["default"])
}

// opening stands in for a conversation's id: its first words, and its first call.
func opening(t *transcript.Transcript) string {
	var words string
	for i := range t.Turns {
		turn := &t.Turns[i]
		if len(turn.Calls) > 0 {
			return fact.Digest(words, turn.Calls[0].ID)
		}
		if turn.Role == transcript.User && words == "" {
			words = turn.Text.String()
		}
	}
	return fact.Digest(words)
}
