package player

import (
	"cmp"
	"maps"
	"slices"
)

// Dialect names the wire format that a script is played in. The zero value is chat.
type Dialect string

// Values lists what a script may say.
func (Dialect) Values() []string { return slices.Sorted(maps.Keys(wires)) }

// Wire returns the dialect's.
func (d Dialect) Wire() Wire { return wires[string(cmp.Or(d, "chat"))] }

const (
	function       = `{"type":"function","name":$tool,"parameters":$schema}`
	nestedFunction = `{"type":"function","function":{"name":$tool,"parameters":$schema}}`

	geminiRequest = `{"contents":$history,"tools":[{"functionDeclarations":$tools}]}`
	geminiTool    = `{"name":$tool,"parameters":$schema}`
	geminiCall    = `{"functionCall":{"id":$id,"name":$tool,"args":$object}}`
	geminiResult  = `{"functionResponse":{"id":$id,"name":$tool,"response":{"output":$result}}}`
)

var wires = map[string]Wire{
	"chat": {
		path:    "/v1/chat/completions",
		request: `{"model":$model,"messages":$history,"tools":$tools}`,
		tool:    nestedFunction,
		call:    `{"id":$id,"type":"function","function":{"name":$tool,"arguments":$text}}`,
		result:  `{"role":"tool","tool_call_id":$id,"content":$result}`,
	},
	"responses": {
		path:    "/v1/responses",
		request: `{"model":$model,"store":false,"input":$history,"tools":$tools}`,
		tool:    function,
		call:    `{"type":"function_call","call_id":$id,"name":$tool,"arguments":$text}`,
		result:  `{"type":"function_call_output","call_id":$id,"output":$result}`,
	},
	"messages": {
		path:    "/v1/messages",
		request: `{"model":$model,"max_tokens":4096,"messages":$history,"tools":$tools}`,
		tool:    `{"name":$tool,"input_schema":$schema}`,
		call:    `{"type":"tool_use","id":$id,"name":$tool,"input":$object}`,
		result:  `{"type":"tool_result","tool_use_id":$id,"content":$result}`,
	},
	"gemini": {
		path:    "/v1beta/models/$model:generateContent",
		request: geminiRequest,
		tool:    geminiTool, call: geminiCall, result: geminiResult,
	},
	"codeassist": {
		path:    "/v1internal:generateContent",
		request: `{"model":$model,"request":` + geminiRequest + `}`,
		tool:    geminiTool, call: geminiCall, result: geminiResult,
	},
	"interactions": {
		path:    "/v1beta/interactions",
		request: `{"model":$model,"store":false,"input":$history,"tools":$tools}`,
		tool:    function,
		call:    `{"type":"function_call","id":$id,"name":$tool,"arguments":$object}`,
		result:  `{"type":"function_result","call_id":$id,"name":$tool,"result":$result}`,
	},
	"converse": {
		path:    "/model/$model/converse",
		request: `{"messages":$history,"toolConfig":{"tools":$tools}}`,
		tool:    `{"toolSpec":{"name":$tool,"inputSchema":{"json":$schema}}}`,
		call:    `{"toolUse":{"toolUseId":$id,"name":$tool,"input":$object}}`,
		result:  `{"toolResult":{"toolUseId":$id,"content":[{"text":$result}]}}`,
	},
	"ollama": {
		path:    "/api/chat",
		request: `{"model":$model,"stream":false,"messages":$history,"tools":$tools}`,
		tool:    nestedFunction,
		call:    `{"id":$id,"function":{"name":$tool,"arguments":$object}}`,
		result:  `{"role":"tool","tool_call_id":$id,"tool_name":$tool,"content":$result}`,
	},
}
