// Package block recognises a guardrail's block in an upstream reply.
package block

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Action is what a signature's match calls for.
type Action string

// The actions. The zero Action means that the reply is no block.
const (
	Recover Action = "recover"
	Final   Action = "final"
	// StripThinking is the provider's complaint that thinking is bound to another history.
	StripThinking Action = "strip_thinking"
	// ignore marks a look-alike, so that no later signature takes it for a block.
	ignore Action = "ignore"
)

// Values lists what a config may say.
func (Action) Values() []string {
	return []string{string(Recover), string(Final), string(StripThinking), string(ignore)}
}

// Signature describes one kind of block. All that it sets must hold.
type Signature struct {
	Name string `yaml:"name"`
	// Action is Recover unless it is set.
	Action Action `yaml:"action"`
	// Status, when empty, stands for any reply that Failed.
	Status []int `yaml:"status"`
	// Contains is text of which the raw body must hold one. It spares clean replies the search for Path.
	Contains []string `yaml:"contains"`
	// Path lists gjson paths, of which one must match. When empty, it stands for the whole body.
	Path []string `yaml:"path"`
	// Pattern, when nil, matches any value but null, false and "".
	Pattern *regexp.Regexp `yaml:"pattern"`
}

// Signatures are tried in order.
type Signatures []Signature

// Verdict is the signature that matched, or the zero Verdict.
type Verdict struct {
	Signature string
	Action    Action
}

// Reply is a decompressed reply, or the data of one event of a stream.
type Reply struct {
	Status int
	Body   string
	// Failed is set for an error status, and for a body or event that carries an error under a 200.
	Failed bool
}

// maxError is how much of a failed reply is searched, since every signature searches it.
const maxError = 1 << 20

// Match classes reply.
func (s Signatures) Match(reply Reply) Verdict {
	if reply.Failed {
		reply.Body = reply.Body[:min(len(reply.Body), maxError)]
	}
	for i := range s {
		switch signature := &s[i]; {
		case !signature.covers(reply) || !signature.matches(reply.Body):
		case signature.Action == ignore:
			return Verdict{}
		default:
			return Verdict{Signature: cmp.Or(signature.Name, "custom"), Action: cmp.Or(signature.Action, Recover)}
		}
	}
	return Verdict{}
}

func (s *Signature) covers(reply Reply) bool {
	if len(s.Status) == 0 {
		return reply.Failed
	}
	return slices.Contains(s.Status, reply.Status)
}

func (s *Signature) matches(body string) bool {
	if len(s.Contains) > 0 && !slices.ContainsFunc(s.Contains, func(text string) bool { return strings.Contains(body, text) }) {
		return false
	}
	if len(s.Path) == 0 {
		return s.Pattern == nil || s.Pattern.MatchString(body)
	}
	return slices.ContainsFunc(s.Path, func(path string) bool {
		value := gjson.Get(body, path)
		if s.Pattern == nil {
			return value.Type != gjson.False && value.String() != ""
		}
		return value.Exists() && s.Pattern.MatchString(value.String())
	})
}
