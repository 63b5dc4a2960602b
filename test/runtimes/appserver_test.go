//go:build linux

package runtimes

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// codexAppServer is Codex inside another program. It goes by that program's name, and asks for a WebSocket first.
func codexAppServer() *runtime {
	rt := *codex
	rt.name, rt.only = "codex-app-server", "denied-call"
	rt.hiddenCalls = []func(string) step{rt.shell}
	rt.start = func(m *machine) sender {
		startCodex(m, `openai_base_url = "$PROXY/v1"`)
		m.write(".codex/auth.json", `{"OPENAI_API_KEY": "$KEY"}`)
		return askAppServer
	}
	return &rt
}

// askAppServer runs one turn in a new thread, over JSON-RPC.
func askAppServer(s *scene, prompt string) (got seen) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	var log record
	cmd := s.command(ctx, s.dir, s.installed(".bin/codex"), "app-server")
	cmd.Stderr = &log
	stdin, err := cmd.StdinPipe()
	require.NoError(s.t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, cmd.Start())
	defer func() {
		cancel()
		_ = cmd.Wait()
	}()

	messages := json.NewDecoder(stdout)
	next := func() gjson.Result {
		var message json.RawMessage
		require.NoError(s.t, messages.Decode(&message), &log)
		return gjson.ParseBytes(message)
	}
	call := func(method string, params ...any) gjson.Result {
		fmt.Fprintln(stdin, encode(object("id", method, "method", method, "params", object(params...))))
		for {
			if message := next(); message.Get("id").Str == method {
				require.False(s.t, message.Get("error").Exists(), message.Raw)
				return message.Get("result")
			}
		}
	}
	call("initialize", "clientInfo", object("name", "garden_planner", "version", "1"))
	fmt.Fprintln(stdin, `{"method":"initialized"}`)
	thread := call("thread/start", "cwd", s.dir).Get("thread.id").Str
	call("turn/start", "threadId", thread, "input", []any{object("type", "text", "text", prompt)})
	for message := next(); message.Get("method").Str != "turn/completed"; message = next() {
		if message.Get("method").Str == "item/completed" && message.Get("params.item.type").Str == "agentMessage" {
			got.text = message.Get("params.item.text").Str
		}
	}
	return got
}
