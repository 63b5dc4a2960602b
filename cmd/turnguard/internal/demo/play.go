package demo

import (
	"context"
	_ "embed"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/policytest"
)

//go:embed stories.yaml
var storiesYAML string

const (
	deliveryTool = "send_attachments"
	demoConfig   = "policies: {default: {claims: &on {mode: enforce}, finish: *on, gate: *on, replies: *on}}"
)

// story is a policy test, and how it is told.
type story struct {
	Title           string `yaml:"title"`
	policytest.Case `yaml:",inline"`
	Without         policytest.Script `yaml:"without"`
	// OwnNudge is what a runtime that has no proxy says, in the user's place, when the model stops.
	OwnNudge string `yaml:"own_nudge"`
	// WantsFile is set when the user waits for a file.
	WantsFile bool `yaml:"wants_file"`
}

func stories() (all []story, err error) {
	text := strings.Replace(storiesYAML, "HUGE_LOG ", strings.Repeat(`compiling...\n`, 40_000), 1)
	err = yaml.Unmarshal([]byte(text), &all)
	return all, err
}

// exchange is one thing that the user says, and all that follows from it.
type exchange struct {
	prompt string
	// story is what happened on the way, and result what the user ends up with.
	story, result []line
}

func (s *story) play(ctx context.Context) (without, with []exchange, err error) {
	cfg, err := config.Parse("demo", []byte(demoConfig), config.Overrides{})
	if err != nil {
		return nil, nil, err
	}
	direct, err := s.PlayDirect(ctx, s.Without)
	if err != nil {
		return nil, nil, err
	}
	guarded, failures := s.Play(ctx, cfg)
	if len(failures) > 0 {
		return nil, nil, errors.New(strings.Join(failures, "; "))
	}
	return s.narrate(direct), s.narrate(guarded), nil
}
