//go:build linux

package runtimes

import (
	"path/filepath"
	goruntime "runtime"
	"strings"

	"github.com/turnguard/turnguard/internal/fake"
)

// platform ends the names of the packages that hold native programs.
var platform = "linux-" + strings.Replace(goruntime.GOARCH, "amd64", "x64", 1)

var claudeCode = &runtime{
	name: "claude-code", preset: "claude-code",
	start: func(m *machine) sender {
		m.setenv("ANTHROPIC_BASE_URL="+m.entry.url, "ANTHROPIC_API_KEY="+apiKey)
		return startClaudeCode(m)
	},
	shell: func(command string) step { return use("Bash", "command", command) },
	webTool: func(s *scene, page string) step {
		return use("WebFetch", "url", s.secureWeb+"/"+page, "prompt", "What does it say?")
	},
	mcpTool: func(url string) step { return use("mcp__garden__fetch", "url", url) },
	spill:   func(s *scene) step { return s.mcpTool(s.web + "/long") },
	digest:  "Web page content:",
	compaction: compaction{
		command: "/compact", prompt: "Respond with TEXT ONLY", open: "<summary>", close: "</summary>",
	},
}

// claudeCodeOnBedrock sends Messages inside InvokeModel, with a Bedrock API key.
func claudeCodeOnBedrock() *runtime {
	rt := *claudeCode
	rt.name, rt.only = "claude-code-bedrock", "mcp-page"
	rt.start = func(m *machine) sender {
		m.setenv("CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_BEDROCK_BASE_URL="+m.entry.url,
			"AWS_BEARER_TOKEN_BEDROCK="+apiKey, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true")
		return startClaudeCode(m)
	}
	return &rt
}

func startClaudeCode(m *machine) sender {
	m.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	m.write(".claude/settings.json", `{
		"permissions": {"defaultMode": "default", "allow": ["Bash", "WebFetch", "mcp__garden"]},
		"skipWebFetchPreflight": true}`)
	m.write(".claude.json", `{"mcpServers": {"garden": {"type": "http", "url": "$WEB/mcp"}}}`)
	return m.commandLine(m.installed("@anthropic-ai/claude-code-"+platform+"/claude"),
		[]string{"-p"}, []string{"-c", "-p"})
}

// codex runs its default model, which calls tools from JavaScript.
var codex = &runtime{
	name: "codex", preset: "codex",
	start: func(m *machine) sender {
		return startCodex(m, `
			model_provider = "turnguard"
			model_providers.turnguard = {name = "turnguard", base_url = "$PROXY/v1", env_key = "CODEX_API_KEY"}`)
	},
	shell: func(command string) step {
		return codexExec("exec_command", "cmd", command, "yield_time_ms", patience.Milliseconds())
	},
	mcpTool:    func(url string) step { return codexExec("mcp__garden__fetch", "url", url) },
	compaction: compaction{tokens: 5_000_000, prompt: "CONTEXT CHECKPOINT COMPACTION"},
}

// codexByBaseURL keeps the built-in provider, which asks for a WebSocket first.
func codexByBaseURL() *runtime {
	rt := *codex
	rt.name, rt.only = "codex-base-url", "mcp-page"
	rt.start = func(m *machine) sender { return startCodex(m, `openai_base_url = "$PROXY/v1"`) }
	return &rt
}

func startCodex(m *machine, provider string) sender {
	m.setenv("CODEX_API_KEY=" + apiKey)
	m.write(".codex/config.toml", provider+`
		approval_policy = "never"
		sandbox_mode = "danger-full-access"
		analytics.enabled = false
		mcp_servers.garden = {url = "$WEB/mcp", required = true, startup_timeout_sec = 300}`)
	return m.commandLine(m.installed(".bin/codex"),
		[]string{"exec", "--skip-git-repo-check"}, []string{"exec", "--skip-git-repo-check", "resume", "--last"})
}

// codexExec asks Codex to wait. By default it reports a script as still running after ten seconds.
func codexExec(tool string, pairs ...any) step {
	pragma := "// @exec: " + encode(object("yield_time_ms", patience.Milliseconds()))
	script := pragma + "\n" + javaScript(tool, pairs...)
	return func(*fake.Request) fake.Reply { return fake.Use("", "exec", encode(script)) }
}

var openCode = &runtime{
	name: "opencode", preset: "opencode",
	start: func(m *machine) sender {
		m.setenv("OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1")
		m.write(".config/opencode/opencode.json", `{
			"model": "turnguard/m", "permission": "allow",
			"mcp": {"garden": {"type": "remote", "url": "$WEB/mcp"}},
			"provider": {"turnguard": {
				"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$PROXY/v1", "apiKey": "$KEY"},
				"models": {"m": {"limit": {"context": 100000, "output": 4000}}}}}}`)
		return m.commandLine(m.installed("opencode-"+platform+"/bin/opencode"), []string{"run"}, []string{"run", "-c"})
	},
	shell: func(command string) step { return use("bash", "command", command, "description", "Run it") },
	webTool: func(s *scene, page string) step {
		return use("webfetch", "url", s.web+"/"+page, "format", "text")
	},
	mcpTool:    func(url string) step { return use("garden_fetch", "url", url) },
	spill:      func(s *scene) step { return s.webTool(s, "long") },
	compaction: compaction{tokens: 99_000, asksAgain: true, prompt: "You are a context summarization agent"},
}

var geminiCLI = &runtime{
	name: "gemini-cli", preset: "gemini-cli",
	start: func(m *machine) sender {
		m.setenv("GOOGLE_GEMINI_BASE_URL="+m.entry.url, "GEMINI_API_KEY="+apiKey,
			"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
		m.write(".gemini/settings.json", `{
			"security": {"auth": {"selectedType": "gemini-api-key"}},
			"model": {"name": "gemini-3-flash-preview"},
			"privacy": {"usageStatisticsEnabled": false},
			"mcpServers": {"garden": {"httpUrl": "$WEB/mcp"}}}`)
		return m.commandLine(m.installed(".bin/gemini"), []string{"-y", "-p"}, []string{"-y", "-r", "latest", "-p"})
	},
	shell: func(command string) step { return use("run_shell_command", "command", command) },
	// Its web_fetch refuses loopback.
	webTool: func(_ *scene, page string) step { return use("google_web_search", "query", page) },
	mcpTool: func(url string) step { return use("mcp_garden_fetch", "url", url) },
	history: ".gemini/tmp/*damaged*/chats/*",
	digest:  `"googleSearch"`,
	goOn:    "Please continue.",
	compaction: compaction{
		tokens: 800_000, midRun: true, prompt: "<state_snapshot>", open: "<state_snapshot>", close: "</state_snapshot>",
	},
}

// geminiOnCodeAssist is Gemini CLI with a Google sign-in, whose token is made up.
func geminiOnCodeAssist() *runtime {
	rt := *geminiCLI
	rt.name, rt.only = "gemini-cli-code-assist", "mcp-page"
	rt.start = func(m *machine) sender {
		send := geminiCLI.start(m)
		m.setenv("GOOGLE_GEMINI_BASE_URL=", "GEMINI_API_KEY=", "CODE_ASSIST_ENDPOINT="+m.entry.url,
			"GOOGLE_GENAI_USE_GCA=true", "GOOGLE_CLOUD_ACCESS_TOKEN="+apiKey)
		const settings = ".gemini/settings.json"
		m.write(settings, strings.Replace(readFile(m.t, filepath.Join(m.home, settings)), "gemini-api-key", "oauth-personal", 1))
		return send
	}
	return &rt
}

var qwenCode = &runtime{
	name: "qwen-code", preset: "qwen-code",
	start: func(m *machine) sender {
		m.setenv("OPENAI_BASE_URL="+m.entry.url+"/v1", "OPENAI_API_KEY="+apiKey, "OPENAI_MODEL=qwen3-coder-plus",
			"QWEN_CODE_NO_RELAUNCH=true")
		// It stops reading as a command exits, and so can lose the output of a quick one: most often in its
		// pseudo-terminal, but in a pipe too. So each shell lingers.
		m.write("linger.sh", "trap 'sleep 1' EXIT")
		m.setenv("BASH_ENV=" + filepath.Join(m.home, "linger.sh"))
		m.write(".qwen/settings.json", `{
			"tools": {"shell": {"enableInteractiveShell": false}},
			"security": {"auth": {"selectedType": "openai"}},
			"privacy": {"usageStatisticsEnabled": false},
			"mcpServers": {"garden": {"httpUrl": "$WEB/mcp"}}}`)
		return m.commandLine(m.installed(".bin/qwen"), []string{"-y", "-p"}, []string{"-y", "-c", "-p"})
	},
	shell: func(command string) step { return use("run_shell_command", "command", command) },
	webTool: func(s *scene, page string) step {
		return use("tool_call", "name", "web_fetch",
			"arguments", object("url", s.web+"/"+page, "prompt", "What does it say?"))
	},
	mcpTool: func(url string) step {
		return use("tool_call", "name", "mcp__garden__fetch", "arguments", object("url", url))
	},
	digest: "Please use the following content",
	helper: "managed memory extraction subagent",
	compaction: compaction{
		command: "/compress", prompt: "<state_snapshot>", open: "<state_snapshot>", close: "</state_snapshot>",
	},
}

var pi = &runtime{
	name: "pi", preset: "pi",
	start: func(m *machine) sender {
		m.setenv("PI_OFFLINE=1", "PI_TELEMETRY=0")
		m.write(".pi/agent/models.json", `{"providers": {"turnguard": {
			"baseUrl": "$PROXY/v1", "api": "openai-completions", "apiKey": "$KEY", "models": [{"id": "m"}]}}}`)
		m.write(".pi/agent/mcp.json", `{"mcpServers": {"garden": {"url": "$WEB/mcp"}}}`)
		// By default a history as short as a test's is all recent, and none of it is summarised.
		m.write(".pi/agent/settings.json",
			`{"defaultProvider": "turnguard", "defaultModel": "m", "compaction": {"keepRecentTokens": 1}}`)
		return m.commandLine(m.installed(".bin/pi"), []string{"-p"}, []string{"-c", "-p"})
	},
	shell:      func(command string) step { return use("bash", "command", command) },
	mcpTool:    func(url string) step { return use("codemode", "code", javaScript("mcp__garden__fetch", "url", url)) },
	spill:      func(s *scene) step { return s.mcpTool(s.web + "/long") },
	history:    ".pi/agent/sessions/*damaged*/*.jsonl",
	compaction: compaction{tokens: 120_000, prompt: "You are a context summarization assistant"},
}
