// Package policytest runs policy tests, written in YAML, through the real round
// loop. It plays both the runtime and the upstream, with no network.
package policytest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Case is one test: a conversation, the upstream's replies, and the outcome to expect.
type Case struct {
	Name string `yaml:"name"`
	// Policy, if empty, is chosen as for a request to Route with Tenant, Model and Headers.
	Policy  string            `yaml:"policy"`
	Dialect player.Dialect    `yaml:"dialect"`
	Route   string            `yaml:"route"`
	Tenant  string            `yaml:"tenant"`
	Model   string            `yaml:"model"`
	Headers map[string]string `yaml:"headers"`
	Tools   []string          `yaml:"tools"`
	// Schemas gives some of Tools a JSON Schema for their arguments.
	Schemas map[string]payload `yaml:"schemas"`
	// Now is the time for rules that read the clock.
	Now          moment      `yaml:"now"`
	Conversation []turn      `yaml:"conversation"`
	Guardrail    guardrail   `yaml:"guardrail"`
	Upstream     Script      `yaml:"upstream"`
	Expect       expectation `yaml:"expect"`
}

// turn is the user's words, or the model's words and calls.
type turn struct {
	User      string `yaml:"user"`
	Assistant string `yaml:"assistant"`
	First     call   `yaml:",inline"`
	// Also are further calls of the same turn.
	Also []call `yaml:"also"`
}

// call is a call with its result.
type call struct {
	Tool      string  `yaml:"call"`
	Arguments payload `yaml:"arguments"`
	Result    payload `yaml:"result"`
	// Lost leaves a half of the pair out of the history, as a runtime that was interrupted does.
	Lost half `yaml:"lost"`
}

func (c call) arguments() string { return cmp.Or(c.Arguments.text, "{}") }

type half string

const (
	theCall   half = "call"
	theResult half = "result"
)

// Values lists what a test may say.
func (half) Values() []string { return []string{string(theCall), string(theResult)} }

func (t *turn) calls() []call {
	if t.First.Tool == "" {
		return slices.Clone(t.Also)
	}
	return append([]call{t.First}, t.Also...)
}

// Script is what upstream, and after it the user, will say.
type Script []reply

// reply is a turn of the model's, an error or a raw body; or else what the user says once the run has stopped.
type reply struct {
	turn   `yaml:",inline"`
	Error  string  `yaml:"error"`
	Status int     `yaml:"status"`
	Body   payload `yaml:"body"`
}

// guardrail blocks every request that holds one of its words, probes included.
type guardrail struct {
	Words  []string `yaml:"words"`
	Status int      `yaml:"status"`
	Body   payload  `yaml:"body"`
}

// payload is text as it stands, or the JSON of a mapping or a list.
type payload struct {
	text string
	set  bool
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *payload) UnmarshalYAML(n *yaml.Node) error {
	*p = payload{n.Value, true}
	if n.Kind == yaml.ScalarNode {
		return nil
	}
	var value any
	keepSpelling(n)
	if err := n.Decode(&value); err != nil {
		return err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	p.text = strings.TrimSpace(text.String())
	return err
}

// keepSpelling makes text of what JSON has no type for, such as a date or 007, and which YAML would rewrite.
func keepSpelling(n *yaml.Node) {
	if tag := n.ShortTag(); tag == "!!timestamp" || (tag == "!!int" || tag == "!!float") && !json.Valid([]byte(n.Value)) {
		n.Tag = "!!str"
	}
	for i, inner := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && inner.ShortTag() != "!!merge" {
			inner.Tag = "!!str"
		}
		keepSpelling(inner)
	}
}

// moment is a time, such as 2024-05-15T15:00:00Z.
type moment struct{ at time.Time }

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *moment) UnmarshalYAML(n *yaml.Node) (err error) {
	if m.at, err = time.Parse(time.RFC3339, n.Value); err != nil {
		return errors.New("expected a time with its zone, such as 2024-05-15T15:00:00Z")
	}
	return nil
}

// Read reads a file of tests. Its error is config.Problems if the file is not valid.
func Read(path string) ([]Case, error) {
	var cases []Case
	if err := yamlconf.ReadStrict(path, &cases); err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, config.Problems{{File: path, Message: "expected a list of tests, found none"}}
	}
	return cases, nil
}

// validate refuses a test that could not be played, or could not fail.
func (c *Case) validate() error {
	switch {
	case len(c.Conversation) == 0:
		return errors.New("the test has no `conversation`")
	case reflect.ValueOf(c.Expect).IsZero():
		return errors.New("the test has nothing under `expect`")
	}
	for tool, schema := range c.Schemas {
		if !slices.Contains(c.Tools, tool) || !gjson.Valid(schema.text) || !gjson.Parse(schema.text).IsObject() {
			return fmt.Errorf("schemas.%s: expected a JSON Schema, for one of `tools`", tool)
		}
	}
	unpaired := func(c call) bool { return c.Tool == "" || c.Result.set == (c.Lost == theResult) }
	for i, t := range c.Conversation {
		calls := t.calls()
		if (t.User == "") == (t.Assistant == "" && len(calls) == 0) || slices.ContainsFunc(calls, unpaired) ||
			t.First.Tool == "" && t.First.Result.set {
			const expected = "`user`, `assistant`, or `call` with its `result` or `lost: result`"
			return fmt.Errorf("conversation[%d]: expected %s", i, expected)
		}
	}
	for i, r := range c.Upstream {
		if r.User != "" && !reflect.DeepEqual(r, reply{turn: turn{User: r.User}}) {
			return fmt.Errorf("upstream[%d]: expected `user` alone, or a reply of the model's", i)
		}
	}
	return nil
}
