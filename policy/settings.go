package policy

import (
	"iter"
	"reflect"
	"time"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/hook"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims"
	"github.com/turnguard/turnguard/policy/internal/delivery"
	"github.com/turnguard/turnguard/policy/internal/finish"
	"github.com/turnguard/turnguard/policy/internal/gate"
	"github.com/turnguard/turnguard/policy/internal/recovery"
	"github.com/turnguard/turnguard/policy/internal/repair"
	"github.com/turnguard/turnguard/policy/internal/replies"
)

// settings is one policy, after it has inherited from its preset and the default.
type settings struct {
	Lineage   lineage       `yaml:",inline"`
	Habits    guard.Habits  `yaml:",inline"`
	Answer    guard.Showing `yaml:"answer"`
	StepLimit int           `yaml:"step_limit"`
	Pipelines bool          `yaml:"pipelines"`
	Keepalive time.Duration `yaml:"keepalive"`
	MaxHold   time.Duration `yaml:"max_hold"`
	Budget    guard.Budget  `yaml:"budget"`

	// Recognise is how `auto` knows a preset's runtime.
	Recognise transcript.Signs `yaml:"recognise"`
	// Headless requests have their answer repeated, where others get it live.
	Headless transcript.Signs `yaml:"headless"`
	// HTTPFallback knows the clients that use HTTP once their WebSocket is refused.
	HTTPFallback  transcript.Signs `yaml:"http_fallback"`
	SharedHeaders glob.Set         `yaml:"shared_headers"`

	// Hooks are asked before the gate.
	Hooks []hook.Hook `yaml:"hooks"`

	// The guards, in the order in which they are asked. Each has its defaults in configs/NAME.yaml.
	Recovery recovery.Config `yaml:"recovery"`
	Repair   repair.Config   `yaml:"repair"`
	Replies  replies.Config  `yaml:"replies"`
	Gate     gate.Config     `yaml:"gate"`
	Finish   finish.Config   `yaml:"finish"`
	Delivery delivery.Config `yaml:"delivery"`
	Claims   claims.Config   `yaml:"claims"`
}

// guards yields each guard's settings, with its name.
func (s *settings) guards() iter.Seq2[string, guard.Settings] {
	return func(yield func(string, guard.Settings) bool) {
		for field, value := range reflect.ValueOf(s).Elem().Fields() {
			if g, ok := value.Addr().Interface().(guard.Settings); ok && !yield(field.Tag.Get("yaml"), g) {
				return
			}
		}
	}
}

// Keys returns the type whose fields are a policy's keys. It is for turnguard's own packages.
func Keys() reflect.Type { return reflect.TypeFor[settings]() }
