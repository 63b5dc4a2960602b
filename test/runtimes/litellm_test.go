//go:build linux

package runtimes

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// liteLLMPort is free, since the tests have a network of their own.
const liteLLMPort = "4000"

const liteLLMConfig = `
model_list:
  - {model_name: gpt-5, litellm_params: {model: openai/gpt-4.1, api_base: $PROXY/v1, api_key: $KEY}}
  - model_name: claude-sonnet-4-5
    litellm_params: {model: anthropic/claude-sonnet-4-5, api_base: $PROXY, api_key: $KEY}
general_settings: {master_key: $KEY}
guardrails:
  - guardrail_name: words
    litellm_params:
      guardrail: litellm_content_filter
      mode: pre_call
      default_on: true
      blocked_words: [{keyword: ` + forbidden + `, action: BLOCK}]
`

// TestFrameworksBeforeLiteLLM puts turnguard between an app and LiteLLM, whose content filter is all that blocks.
func TestFrameworksBeforeLiteLLM(t *testing.T) {
	needInstalled(t)
	t.Parallel()
	gateway := startLiteLLM(t)
	f := *frameworks[slices.IndexFunc(frameworks, func(f *framework) bool { return f.name == "vercel" })]
	f.thinks = false
	d := startDriver(t, &f)
	for _, w := range f.wires {
		for _, fc := range frameworkCases {
			// In Responses the filter does not read tools' results.
			if !fc.everyWire || fc.name == "blocked-page" && w.API == "responses" {
				continue
			}
			t.Run(fc.name+"/"+w.String(), func(t *testing.T) {
				c := newChat(t, d, w, plain)
				c.provider.Guardrail = nil
				c.back.aim("http://127.0.0.1:" + liteLLMPort)
				gateway.aim(c.providerURL)
				fc.play(c)
				for _, x := range c.provider.Log() {
					assert.NotContains(t, x.Body, forbidden, "the page got past the filter")
				}
			})
		}
	}
}

// startLiteLLM returns the tap to which LiteLLM sends what it lets through.
func startLiteLLM(t *testing.T) *tap {
	m := newAppMachine(t)
	m.write("litellm.yaml", liteLLMConfig)
	var log record
	cmd := m.command(t.Context(), m.home, filepath.Join(m.testdata, "python/.venv-litellm/bin/litellm"),
		"--config", "litellm.yaml", "--host", "127.0.0.1", "--port", liteLLMPort)
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	for deadline := time.After(patience); ; {
		if resp, err := http.Get("http://127.0.0.1:" + liteLLMPort + "/health/liveliness"); err == nil {
			resp.Body.Close()
			return m.entry
		}
		select {
		case <-exited:
			require.FailNow(t, "LiteLLM exited", log.String())
		case <-deadline:
			require.FailNow(t, "LiteLLM did not start", log.String())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
