// Package converse is the dialect of AWS Bedrock's Converse and ConverseStream.
package converse

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect.
type Dialect struct {
	dialect.Usual
	bedrock.Wire
}

func (Dialect) Name() string { return "converse" }

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	return bedrock.Endpoint(path, "converse", "converse-stream")
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History = root.Get("messages")
	if !r.History.IsArray() {
		return
	}
	r.Turns = append([]transcript.Turn{{Text: transcript.Content(root.Get("system"))}}, d.Turns(r.History)...)
	r.WantsJSON = root.Get("outputConfig").Get("textFormat").Exists()
	choice := root.Get("toolConfig").Get("toolChoice")
	r.MustCall = choice.Get("any").Or(choice.Get("tool")).Exists()
	for tool := range root.Get("toolConfig").Get("tools").Items() {
		if name := tool.Get("toolSpec").Or(tool.Get("systemTool")).Get("name"); name.Exists() {
			r.Tools = append(r.Tools, name.Str())
		}
	}
}

func (Dialect) Turns(history rawjson.Value) []transcript.Turn {
	items := dialect.List(history)
	turns := make([]transcript.Turn, len(items))
	for i, message := range items {
		turns[i] = readBlocks(message.Get("content"))
		turns[i].Source = items[i : i+1]
		switch message.Get("role").Str() {
		case "user":
			turns[i].Role = transcript.User
		case "assistant":
			turns[i].Role = transcript.Assistant
		}
	}
	return turns
}

func isReasoning(block rawjson.Value) bool { return block.Get("reasoningContent").Exists() }

// isText reports whether block is text that the user sees, with or without citations.
func isText(block rawjson.Value) bool {
	return block.Get("text").Or(block.Get("citationsContent")).Exists()
}

// forRuntime reports whether block is a call that the provider does not run itself.
func forRuntime(block rawjson.Value) bool {
	use := block.Get("toolUse")
	return use.Exists() && use.Get("type").Str() != "server_tool_use"
}

func readBlocks(content rawjson.Value) transcript.Turn {
	turn := transcript.Turn{Text: transcript.Content(content)}
	for block := range content.Items() {
		use, result := block.Get("toolUse"), block.Get("toolResult")
		switch nested := block.Get("guardContent").Get("text").Get("text").Or(block.Get("citationsContent").Get("content")); {
		case use.Exists():
			turn.Calls = append(turn.Calls, transcript.Call{
				ID: use.Get("toolUseId").Str(), Tool: use.Get("name").Str(),
				Arguments: transcript.Content(use.Get("input")), Hosted: !forRuntime(block), Source: block,
			})
		case result.Exists():
			turn.Results = append(turn.Results, transcript.Result{
				CallID: result.Get("toolUseId").Str(), Content: transcript.Content(output(result.Get("content"))),
				IsError: result.Get("status").Str() == "error", Source: block,
			})
		case nested.Exists():
			turn.Text = turn.Text.Then(nested)
		case block.Get("document").Exists():
			turn.Attachments = append(turn.Attachments, block.Get("document").Get("name").Str())
		}
		turn.Signed = turn.Signed || isReasoning(block)
	}
	return turn
}

// output returns what a tool gave: its JSON, if that is all, and otherwise the list of blocks.
func output(content rawjson.Value) rawjson.Value {
	if value := content.First().Get("json"); value.Exists() && content.Len() == 1 {
		return value
	}
	return content
}

func (d Dialect) Traits() dialect.Traits {
	return dialect.Traits{FixedTools: true, IgnoresKeepalive: true, ErrorName: d.ErrorName}
}
