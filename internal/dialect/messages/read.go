// Package messages is the Anthropic Messages dialect.
package messages

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect.
type Dialect struct {
	dialect.Usual
	dialect.SSE
}

func (Dialect) Name() string { return "messages" }

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	if strings.HasSuffix(path, "/messages/count_tokens") {
		return dialect.Endpoint{Ancillary: true}, true
	}
	if _, call, onVertex := strings.Cut(path, "/publishers/anthropic/models/"); onVertex {
		call, _ = url.PathUnescape(call)
		model, method, _ := strings.Cut(call, ":")
		endpoint := dialect.Endpoint{Model: model, Stream: method == "streamRawPredict", Ancillary: model == "count-tokens"}
		return endpoint, endpoint.Stream || method == "rawPredict"
	}
	// OpenAI's threads have messages too.
	return dialect.Endpoint{}, strings.HasSuffix(path, "/messages") && !strings.Contains(path, "/threads/")
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History = root.Get("messages")
	if !r.History.IsArray() {
		return
	}
	r.Turns = readTurns([]transcript.Turn{{Text: transcript.Content(root.Get("system"))}}, r.History, &r.Partial)
	r.Model = root.Get("model").Str()
	r.Stream = root.Get("stream").True()
	r.WantsJSON = root.Get("output_config").Get("format").Or(root.Get("output_format")).Exists()
	r.Opaque = root.Get("previous_message_id").Or(root.Get("thread")).Exists()
	// Claude Code puts JSON text in user_id.
	r.Session = cmp.Or(dialect.Session(root), gjson.Get(root.Get("metadata").Get("user_id").Str(), "session_id").Str)
	choice := kind(root.Get("tool_choice"))
	r.MustCall = choice == "any" || choice == "tool"
	if choice != "none" {
		for tool := range root.Get("tools").Items() {
			r.Tools = append(r.Tools, tool.Get("name").Str())
		}
	}
}

func kind(v rawjson.Value) string { return v.Get("type").Str() }

func isThinking(block rawjson.Value) bool { return strings.HasSuffix(kind(block), "thinking") }

func (Dialect) Turns(history rawjson.Value) []transcript.Turn {
	return readTurns(nil, history, new(bool))
}

func readTurns(turns []transcript.Turn, history rawjson.Value, compacted *bool) []transcript.Turn {
	items := dialect.List(history)
	turns = slices.Grow(turns, len(items))
	for i, message := range items {
		content := message.Get("content")
		turn := readBlocks(content, compacted)
		turn.Source = items[i : i+1]
		switch message.Get("role").Str() {
		case "user":
			turn.Role, turn.Attachments = transcript.User, dialect.Attachments(content)
		case "assistant":
			turn.Role = transcript.Assistant
		}
		turns = append(turns, turn)
	}
	return turns
}

func readBlocks(content rawjson.Value, compacted *bool) transcript.Turn {
	turn := transcript.Turn{Text: transcript.Content(content)}
	for block := range content.Items() {
		switch k := kind(block); {
		case strings.HasSuffix(k, "tool_use"):
			turn.Calls = append(turn.Calls, transcript.Call{
				ID:        block.Get("id").Str(),
				Tool:      block.Get("name").Str(),
				Arguments: transcript.Content(block.Get("input")),
				Hosted:    k != "tool_use",
				Source:    block,
			})
		case strings.HasSuffix(k, "tool_result"):
			result := block.Get("content")
			turn.Results = append(turn.Results, transcript.Result{
				CallID:  block.Get("tool_use_id").Str(),
				Content: transcript.Content(result),
				IsError: block.Get("is_error").True() || strings.HasSuffix(kind(result), "_error"),
				Source:  block,
			})
		case strings.HasSuffix(k, "thinking"):
			turn.Signed = true
		case k == "compaction":
			*compacted = true
		}
	}
	return turn
}

func (Dialect) Traits() dialect.Traits { return dialect.Traits{FixedTools: true, Withdraw: withdraw} }
