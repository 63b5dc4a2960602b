//go:build linux

package runtimes

import (
	"encoding/json"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

var (
	openAIAgents = app("openai-agents", "fetch", 10, compaction{})
	langChain    = app("langchain", "garden_fetch", 12,
		compaction{tokens: 200_000, prompt: "Context Extraction Assistant"})
)

// app is a framework, in a small program of ours: testdata/NAME.mjs, with the tools of testdata/tools.mjs.
func app(name, mcpTool string, stepLimit int, c compaction) *runtime {
	return &runtime{
		name: name, preset: name, stepLimit: stepLimit, compaction: c, history: "work/*/history.json",
		start: func(m *machine) sender {
			m.setenv("OPENAI_BASE_URL="+m.entry.url+"/v1", "OPENAI_API_KEY="+apiKey, "MCP_URL="+m.web+"/mcp",
				"OPENAI_AGENTS_DISABLE_TRACING=1")
			return func(s *scene, prompt string) seen {
				var shown struct {
					Text  string
					Files []string
				}
				output := s.run(m.node(), filepath.Join(m.testdata, name+".mjs"), prompt)
				require.NoError(s.t, json.Unmarshal([]byte(output), &shown), output)
				return seen{shown.Text, shown.Files}
			}
		},
		shell:    func(command string) step { return use("run_command", "command", command) },
		webTool:  func(s *scene, page string) step { return use("fetch_page", "url", s.web+"/"+page) },
		mcpTool:  func(url string) step { return use(mcpTool, "url", url) },
		makeFile: func(file string) step { return use("code_exec", "command", "echo a,b > "+file) },
		sendFile: func(file string) step { return use("send_file", "path", file) },
	}
}
