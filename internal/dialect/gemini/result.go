package gemini

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Result(call *transcript.Call, text string) string {
	response := rawjson.Object("id", functionCall.of(call.Source).Get("id").Raw(), "name", rawjson.Quote(call.Tool),
		"response", rawjson.Object("error", rawjson.Quote(text)))
	return rawjson.Object(functionResponse.camel, response)
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, functionCall.of(source).Or(functionResponse.of(source)).Get("id"), id)
}
