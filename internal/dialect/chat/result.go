package chat

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Result(call *transcript.Call, text string) string {
	if inner(call.Source) == call.Source && call.ID == "" { // the legacy form
		return rawjson.Object("role", `"function"`, "name", rawjson.Quote(call.Tool), "content", rawjson.Quote(text))
	}
	return rawjson.Object("role", `"tool"`, "tool_call_id", rawjson.Quote(call.ID), "content", rawjson.Quote(text))
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, source.Get("tool_call_id").Or(source.Get("id")), id)
}
