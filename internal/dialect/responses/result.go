package responses

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// blankScreen is a PNG of one pixel. A computer's output must be a screenshot, and has no place for text.
const blankScreen = `{"type":"computer_screenshot","image_url":"data:image/png;base64,` +
	`iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="}`

func (Dialect) Result(call *transcript.Call, text string) string {
	k, output := kind(call.Source), rawjson.Quote(text)
	var status string
	switch k {
	case "shell_call":
		outcome := `{"type":"exit","exit_code":1}`
		output = rawjson.Array(rawjson.Object("stdout", `""`, "stderr", output, "outcome", outcome))
	case "apply_patch_call":
		status = `"failed"`
	case "computer_call":
		return ""
	case "tool_search_call":
		return rawjson.Object("type", `"tool_search_output"`, "call_id", rawjson.Quote(call.ID),
			"execution", `"client"`, "status", `"completed"`, "tools", "[]")
	case customCall, "local_shell_call":
	default:
		k = functionCall
	}
	return rawjson.Object("type", rawjson.Quote(k+"_output"), "call_id", rawjson.Quote(call.ID),
		"caller", call.Source.Get("caller").Raw(), "status", status, "output", output)
}

func wordlessResult(call *transcript.Call) string {
	return rawjson.Object("type", `"computer_call_output"`, "call_id", rawjson.Quote(call.ID),
		"status", `"incomplete"`, "output", blankScreen)
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, source.Get("call_id"), id)
}
