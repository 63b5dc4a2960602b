//go:build linux

package runtimes

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// offline switches off what the frameworks would send home or look up, and gives them made-up keys.
var offline = []string{
	"OPENAI_API_KEY=" + apiKey, "ANTHROPIC_API_KEY=" + apiKey, "GOOGLE_API_KEY=" + apiKey,
	"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true",
	"CREWAI_DISABLE_TELEMETRY=true", "CREWAI_TRACING_ENABLED=false", "CREWAI_DISABLE_VERSION_CHECK=true",
	"PYDANTIC_AI_NO_VERSION_CHECK=1", "HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "MASTRA_TELEMETRY_DISABLED=1",
	"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_AUTOROUTER_PRESETS=True", "LITELLM_LOCAL_POLICY_TEMPLATES=True",
}

// newAppMachine is a machine for programs that the test starts by itself.
func newAppMachine(t *testing.T) *machine {
	return newMachine(t, &runtime{start: func(m *machine) sender {
		m.setenv(offline...)
		return nil
	}})
}

// interpreter is the command line that runs a file of testdata, in a Python environment or else in Node.
func (m *machine) interpreter(environment, file string) (program, path string) {
	if environment == "" {
		return m.node(), filepath.Join(m.testdata, file)
	}
	folder := filepath.Join(m.testdata, "python")
	return filepath.Join(folder, ".venv-"+environment, "bin/python"), filepath.Join(folder, file)
}

// driver is one process of a framework's app, which serves all of its conversations in turn.
type driver struct {
	*framework
	// entry is the app's base URL.
	entry    *tap
	messages *json.Encoder
	replies  *os.File
	log      record

	mu sync.Mutex
	// effects are those of the message that is being answered.
	effects outcome
}

// setup says how the agent of a new conversation is built.
type setup struct {
	wire
	URL   string `json:"url"`
	Shape shape  `json:"shape"`
}

// outcome is all that one message led to, for the app's user.
type outcome struct {
	Text, Error string
	// Files were sent to the user, and Commands were run.
	Files, Commands []string
}

func startDriver(t *testing.T, f *framework) *driver {
	m := newAppMachine(t)
	d := &driver{framework: f, entry: m.entry}
	tools := httptest.NewServer(d)
	t.Cleanup(tools.Close)
	m.setenv("TOOLS_URL=" + tools.URL)

	program, app := m.interpreter(f.environment, f.app)
	cmd := m.command(t.Context(), m.home, program, app)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	replies, theirs, err := os.Pipe()
	require.NoError(t, err)
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &d.log, &d.log, []*os.File{theirs}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait()
		replies.Close()
	})
	d.messages, d.replies = json.NewEncoder(stdin), replies
	return d
}

// send gives the app a message, which begins a new conversation if it comes with a setup.
func (d *driver) send(t *testing.T, s *setup, prompt string) (got outcome) {
	require.NoError(t, d.messages.Encode(struct {
		Setup  *setup `json:"setup,omitempty"`
		Prompt string `json:"prompt"`
	}{s, prompt}), &d.log)
	require.NoError(t, d.replies.SetReadDeadline(time.Now().Add(patience)))
	require.NoError(t, json.NewDecoder(d.replies).Decode(&got), &d.log)

	d.mu.Lock()
	defer d.mu.Unlock()
	got.Files, got.Commands, d.effects = d.effects.Files, d.effects.Commands, outcome{}
	return got
}

// The tools' mocks know these.
const (
	failingTests = "pytest tests/beans"
	passingTests = "pytest tests/turnips"
	reportFile   = "report.csv"
)

// ServeHTTP plays the apps' tools, each of which has one argument. An app returns their JSON as a value of its
// language, so the model gets it as that framework writes such a value.
func (d *driver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var arguments map[string]string
	body, _ := io.ReadAll(req.Body)
	if err := json.Unmarshal(body, &arguments); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var result any
	switch path.Base(req.URL.Path) {
	case "run_command":
		d.effects.Commands = append(d.effects.Commands, arguments["command"])
		result = shellResult(arguments["command"])
	case "code_exec":
		result = object("exit_code", 0, "files_out", []string{reportFile})
	case "fetch_page":
		result = pages[path.Base(arguments["url"])]
	case "send_file":
		d.effects.Files = append(d.effects.Files, arguments["path"])
		result = "Sent " + arguments["path"] + "."
	case "issue_refund":
		result = object("order", arguments["order"], "status", "refunded")
	}
	_, _ = io.WriteString(w, encode(result))
}

func shellResult(command string) json.RawMessage {
	switch command {
	case failingTests:
		return object("exit_code", 1, "output", "1 failed, 4 passed in 0.12s")
	case passingTests:
		return object("exit_code", 0, "output", "5 passed in 0.12s")
	}
	return object("exit_code", 0, "output", strings.TrimPrefix(command, "echo "))
}
