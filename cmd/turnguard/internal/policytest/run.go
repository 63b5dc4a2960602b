package policytest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

const defaultModel = "test-model"

// Step is one request of the runtime's.
type Step struct {
	// User is what the user had just said, if anything.
	User string
	*player.Result
	// Answer is the model's turn as the runtime got it. It is empty after an error.
	Answer player.Turn
}

// Run plays the test under cfg, and returns each way in which it failed.
func (c *Case) Run(ctx context.Context, cfg *config.Config) []string {
	_, failures := c.Play(ctx, cfg)
	return failures
}

// Play is Run, and also returns what happened.
func (c *Case) Play(ctx context.Context, cfg *config.Config) (steps []Step, failures []string) {
	options, err := c.options(cfg)
	if err = cmp.Or(c.validate(), err); err != nil {
		return nil, []string{err.Error()}
	}
	up := c.upstream(c.Upstream)
	if steps, err = c.converse(ctx, player.New(up, options), up); err != nil {
		return nil, []string{err.Error()}
	}
	failures = c.Expect.compare(newOutcome(steps, up.sent))
	switch given, used := len(c.Upstream), len(c.Upstream)-len(up.script); {
	case up.overrun:
		failures = append(failures, fmt.Sprintf("upstream: more replies were asked for than the %d given", used))
	case used < given:
		failures = append(failures, fmt.Sprintf("upstream: only %d of the %d replies were asked for", used, given))
	}
	return steps, failures
}

// PlayDirect plays the test's conversation with no proxy, against another script.
func (c *Case) PlayDirect(ctx context.Context, script Script) ([]Step, error) {
	up := c.upstream(script)
	return c.converse(ctx, player.Direct(up), up)
}

func (c *Case) upstream(script Script) *upstream {
	return &upstream{wire: c.Dialect.Wire(), guardrail: c.Guardrail, script: script}
}

// options give the transport the test's own policy, or else its route's.
func (c *Case) options(cfg *config.Config) (proxy.Options, error) {
	if c.Policy != "" || c.Route == "" && len(cfg.Routes) == 0 {
		options := cfg.TransportOptions(&config.Route{Policy: cmp.Or(c.Policy, "default")})
		if options.Policy == nil {
			return options, fmt.Errorf("the config has no policy %q", c.Policy)
		}
		return options, nil
	}
	prefix := cmp.Or(strings.TrimRight(c.Route, "/"), "/")
	i := slices.IndexFunc(cfg.Routes, func(r config.Route) bool { return r.Prefix == prefix })
	if i < 0 {
		return proxy.Options{}, fmt.Errorf("the config has no route with the prefix %q; set `route` or `policy`", prefix)
	}
	options := cfg.TransportOptions(&cfg.Routes[i])
	options.Select = func(caller proxy.Caller) *policy.Policy {
		// A test's result must not turn on how its first words happen to hash.
		caller.Position = func() float64 { return 1 }
		if c.Tenant != "" {
			caller.Tenant = func() string { return cfg.TenantDigests(c.Tenant)[0] }
		}
		return cfg.PolicyFor(&cfg.Routes[i], caller)
	}
	return options, nil
}

// converse is the runtime's tool loop.
// It ends when the script has no result for a call, or no more words of the user's.
func (c *Case) converse(ctx context.Context, runtime *player.Player, up *upstream) (steps []Step, err error) {
	var history []player.Turn
	for _, t := range c.Conversation {
		history = append(history, up.number(t))
	}
	for {
		step := Step{User: history[len(history)-1].User}
		if step.Result, err = runtime.Play(ctx, c.request(history)); err != nil {
			return nil, err
		}
		if step.succeeded() {
			step.Answer = up.wire.Read(step.Body)
		}
		steps, history = append(steps, step), append(history, step.Answer)
		if !up.run(step.Answer.Calls) {
			return steps, nil
		}
		if len(step.Answer.Calls) > 0 {
			continue
		}
		words := up.nextWords()
		if words == "" {
			return steps, nil
		}
		history = append(history, player.Turn{User: words})
	}
}

func (s *Step) succeeded() bool { return s.Status == http.StatusOK && gjson.ValidBytes(s.Body) }

func (c *Case) request(history []player.Turn) player.Request {
	r := player.Request{Header: http.Header{"Authorization": {"Bearer policy-test"}}, Time: c.Now.at}
	for name, value := range c.Headers {
		r.Header.Set(name, value)
	}
	tools := make([]player.Tool, len(c.Tools))
	for i, name := range c.Tools {
		tools[i] = player.Tool{Name: name, Schema: c.Schemas[name].text}
	}
	r.Path, r.Body = c.Dialect.Wire().Request(cmp.Or(c.Model, defaultModel), tools, history)
	return r
}
