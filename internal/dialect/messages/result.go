package messages

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Result(call *transcript.Call, text string) string {
	return rawjson.Object("type", `"tool_result"`, "tool_use_id", rawjson.Quote(call.ID),
		"toolset_name", call.Source.Get("toolset_name").Raw(), "is_error", "true", "content", rawjson.Quote(text))
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, source.Get("tool_use_id").Or(source.Get("id")), id)
}
