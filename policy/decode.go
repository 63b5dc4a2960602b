package policy

import (
	"fmt"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Decode compiles the policy that stands at key in a larger file, and reports its faults
// to d. With shadow, no guard enforces. It is for turnguard's own packages.
func Decode(d *yamlconf.Decoder, name string, n *yaml.Node, key string, shadow bool) *Policy {
	return DecodeAmong(d, name, n, key, shadow, nil)
}

// DecodeAmong is Decode for a policy that may extend one of others. It is for turnguard's own packages.
func DecodeAmong(
	d *yamlconf.Decoder, name string, n *yaml.Node, key string, shadow bool, others map[string]yaml.Node,
) *Policy {
	source := readSource(d, name, n, key, others)
	if source.preset != autoPreset {
		return &Policy{usual: source.compile(d, source.preset, shadow)}
	}
	p := &Policy{usual: source.compile(d, defaultName, shadow)}
	file := d.File
	for _, preset := range recognisable() {
		p.runtimes = append(p.runtimes, runtime{preset.Signs, sync.OnceValue(func() *compiled {
			// The policy's own keys were checked over the default preset.
			again := yamlconf.NewDecoder(file)
			if c := source.compile(again, preset.name, shadow); len(again.Problems) == 0 {
				return c
			}
			return p.usual
		})})
	}
	return p
}

type recognised struct {
	name  string
	Signs transcript.Signs `yaml:"recognise"`
}

// recognisable lists the presets that say how their runtime's requests are known.
var recognisable = sync.OnceValue(func() (presets []recognised) {
	for _, name := range configs.Presets()[1:] {
		preset := recognised{name: name}
		builtIn(yamlconf.NewDecoder(""), &preset, "presets/"+name+".yaml")
		presets = append(presets, preset)
	}
	return presets
})

func (source *source) compile(d *yamlconf.Decoder, preset string, shadow bool) *compiled {
	s := source.over(d, preset)
	s.check(d, source.key)
	set := &guard.Set{
		Policy: source.name, Preset: preset, Habits: s.Habits, SharedHeaders: s.SharedHeaders, Pipelines: s.Pipelines,
		Answer: s.Answer, StepLimit: s.StepLimit, Keepalive: s.Keepalive, MaxHold: s.MaxHold, Budget: s.Budget,
	}
	set.Tools.Settle()
	for name, g := range s.guards() {
		mode := g.Switched()
		if shadow && *mode == guard.Enforce {
			*mode = guard.Shadow
		}
		built := g.Build(set, d, yamlconf.Join(source.key, name))
		set.Guards = append(set.Guards, guard.Entry{Name: name, Mode: *mode, Guard: built})
	}
	set = set.With(s.hookEntries(set, d, source.key, shadow))
	return &compiled{set: set, headless: s.Headless, httpFallback: s.HTTPFallback}
}

func (s *settings) check(d *yamlconf.Decoder, key string) {
	at := func(format string, args ...any) string { return yamlconf.Join(key, fmt.Sprintf(format, args...)) }
	d.Positive(at("keepalive"), int64(s.Keepalive))
	d.Require(s.StepLimit >= 0, at("step_limit"), "expected 1 or more, or 0 for no limit")
	d.Require(s.MaxHold >= 0, at("max_hold"), "expected 0 or more")
	d.Positive(at("budget.per_conversation"), int64(s.Budget.PerConversation))
	d.Positive(at("budget.per_tenant_per_minute"), int64(s.Budget.PerTenantPerMinute))
	d.Positive(at("budget.timeout"), int64(s.Budget.Timeout))
	d.Require(!d.Has(at("recognise")), at("recognise"),
		"only a preset has this key; choose a policy with a route's `select`")
	signsAt := func(name string, signs transcript.Signs) {
		for i := range signs {
			d.Require(!signs[i].Empty(), at("%s[%d]", name, i),
				"expected `headers`, `system`, `user`, `tools` or `without_tools`")
		}
	}
	signsAt("headless", s.Headless)
	signsAt("http_fallback", s.HTTPFallback)
	signsAt("side_requests", s.Habits.SideRequests)
	signsAt("subagents", s.Habits.Subagents)
	signsAt("unattended", s.Habits.Unattended)
	require := func(ok bool, name, expected string) { d.Require(ok, at("%s", name), "expected %s", expected) }
	s.Habits.Tools.Check(require)
	s.Habits.Forms.Check(require)
}
