package config

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/transcript"
)

func TestRuntimesAreRecognisedUnlessAPresetIsSet(t *testing.T) {
	header := http.Header{"User-Agent": {"claude-cli/2.1.0 (external, cli)"}}
	for text, want := range map[string]string{
		"":                                   "claude-code",
		"audit: {text: false}":               "claude-code",
		withDefault("gate: {mode: enforce}"): "claude-code",
		withDefault("extends: b}, b: {"):     "claude-code",
		withDefault("preset: default"):       "default",
	} {
		set := parse(t, text).Policies["default"].Guards(new(transcript.Transcript), header.Get)
		assert.Equal(t, want, set.Preset, text)
	}
}
