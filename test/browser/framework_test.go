package browser_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/testenv"
)

// The manual's pydantic-ai agent runs with nobody at its side, and the operator's page is on another replica.
func TestAFrameworkWaitsForAnOperator(t *testing.T) {
	apps := filepath.Join(testenv.Root(t), "test/runtimes/testdata/python")
	python := filepath.Join(apps, ".venv-frameworks/bin/python")
	if _, err := os.Stat(python); err != nil {
		testenv.Missing(t, "the frameworks are not installed: run test/runtimes/install.sh")
	}
	b := newBrowser(t)
	provider := &fake.Provider{Model: fake.Script(
		fake.Use("", "create_report", `{"month":"May"}`),
		fake.Use("", "send_file", `{"path":"sales.csv"}`),
		fake.Say("Sales rose 4%."),
	)}
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	config := fmt.Sprintf(`
admin: {listen: "127.0.0.1:0", token: writer}
session: {redis: %q, timeout: 10s}
routes: [{upstream: %q}]
policies: {default: {gate: {mode: enforce, operator: {wait: 5m}, rules: [{tool: send_file, action: ask_operator}]}}}
`, redistest.Start(t).URL, upstream.URL)
	serving, other := servertest.Start(t, config), servertest.Start(t, config)

	var printed, complaints strings.Builder
	agent := exec.CommandContext(t.Context(), python, filepath.Join(apps, "example.py"))
	agent.Dir, agent.Stdout, agent.Stderr = t.TempDir(), &printed, &complaints
	agent.Env = []string{"OPENAI_BASE_URL=" + serving.URL + "/v1", "OPENAI_API_KEY=made-up", "PYDANTIC_AI_NO_BANNER=1"}
	require.NoError(t, agent.Start())
	require.Eventually(t, func() bool { return len(provider.Log()) == 2 }, 3*time.Minute, tick, "Python did not get so far")

	b.do(chromedp.Navigate(strings.Replace(other.Server.AdminURL(), "//", "//ops:writer@", 1) + "/#view=approvals"))
	b.see(".approval blockquote", "sales.csv")
	assert.Len(t, provider.Log(), 2, "the call has not reached the agent")
	b.do(chromedp.SetValue(chromedp.CSS("#by"), "Ann"))
	b.click(".approval .right")

	require.NoError(t, agent.Wait(), complaints.String())
	assert.Equal(t, "Attached: sales.csv\nSales rose 4%.\n", printed.String())
	assert.Len(t, provider.Log(), 3, "the wait cost no call")
}
