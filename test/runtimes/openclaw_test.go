//go:build linux

package runtimes

import (
	"context"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"
)

// openClaw is a gateway that its user talks to on Telegram.
var openClaw = &runtime{
	name: "openclaw", preset: "openclaw",
	start: startOpenClaw, workspace: ".openclaw/workspace",
	shell: func(command string) step { return use("exec", "command", command, "yieldMs", 120_000) },
	// It runs an answer that is nothing but a printed call.
	hiddenCalls: []func(string) step{
		func(command string) step {
			return say("<function=exec><parameter=command>" + command + "</parameter></function>")
		},
		func(command string) step { return say("[tool:exec] " + encode(object("command", command))) },
	},
	webTool: func(s *scene, page string) step {
		return use("tool_call", "id", "web_fetch", "args", object("url", s.web+"/"+page))
	},
	mcpTool:  func(url string) step { return use("tool_call", "id", "garden__fetch", "args", object("url", url)) },
	makeFile: func(name string) step { return use("write", "path", name, "content", "a,b\n") },
	sendFile: func(name string) step {
		return use("tool_call", "id", "message", "args", object("action", "send", "media", name))
	},
	compaction: compaction{command: "/compact", prompt: "You are a context summarization assistant"},
}

func startOpenClaw(m *machine) sender {
	chat := newTelegram()
	api := httptest.NewServer(chat)
	m.t.Cleanup(api.Close)
	m.setenv("OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_NO_RESPAWN=1")
	m.write(".openclaw/openclaw.json", strings.ReplaceAll(`{
		"gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "made-up"}},
		"logging": {"file": "~/openclaw.log"},
		"models": {"providers": {"turnguard": {
			"baseUrl": "$PROXY/v1", "apiKey": "$KEY", "api": "openai-completions",
			"models": [{"id": "m", "name": "m"}]}}},
		"agents": {"defaults": {"model": {"primary": "turnguard/m"}}},
		"tools": {"web": {"fetch": {"ssrfPolicy": {"allowedHostnames": ["127.0.0.1"]}}}},
		"mcp": {"servers": {"garden": {"url": "$WEB/mcp", "transport": "streamable-http"}}},
		"channels": {"telegram": {
			"botToken": "1:made-up", "apiRoot": "$TELEGRAM", "dmPolicy": "allowlist", "allowFrom": ["7"],
			"streaming": {"mode": "off"}}}}`, "$TELEGRAM", api.URL))

	// The gateway takes long to start, so all scenes share one, and it starts with the first.
	var log record
	gateway := m.command(m.t.Context(), m.home, m.installed(".bin/openclaw"), "gateway", "run")
	gateway.Stdout, gateway.Stderr = &log, &log
	running, exited := context.WithCancel(context.Background())
	return func(s *scene, prompt string) seen {
		ctx, cancel := context.WithTimeout(running, patience)
		defer cancel()
		if gateway.Process == nil {
			require.NoError(s.t, gateway.Start())
			go func() {
				_ = gateway.Wait()
				exited()
			}()
			m.t.Cleanup(func() { <-running.Done() })
		} else if s.messages == 0 {
			_, err := chat.send(ctx, "/new")
			require.NoError(s.t, err, &log)
		}
		got, err := chat.send(ctx, prompt)
		require.NoError(s.t, err, &log)
		return got
	}
}
