package responses

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// hosts reports whether the provider runs a call that has a call_id, as it does a shell in
// its own container, and as xAI does a search that the request declares under another name.
func hosts(r *dialect.Request, call rawjson.Value) bool {
	switch kind(call) {
	case "shell_call":
		return inContainer(call) || declares(r, func(tool rawjson.Value) bool { return kind(tool) == "shell" && inContainer(tool) })
	case customCall:
		return !declares(r, func(tool rawjson.Value) bool { return kind(tool) == "custom" || toolName(tool) == toolName(call) }) &&
			declares(r, func(tool rawjson.Value) bool { return !tool.Get("name").Exists() })
	}
	return call.Get("execution").Str() == "server"
}

func inContainer(v rawjson.Value) bool {
	return strings.HasPrefix(kind(v.Get("environment")), "container")
}

func declares(r *dialect.Request, is func(tool rawjson.Value) bool) bool {
	var holds func(tools rawjson.Value) bool
	holds = func(tools rawjson.Value) bool {
		return slices.ContainsFunc(dialect.List(tools), func(tool rawjson.Value) bool { return is(tool) || holds(tool.Get("tools")) })
	}
	return slices.ContainsFunc(slices.Collect(declared(r.Root)), holds)
}

// answered makes the call that an item of the same reply answers a hosted one.
func answered(reply *transcript.Reply, output rawjson.Value) {
	i := slices.IndexFunc(reply.Calls, func(call transcript.Call) bool { return call.ID == output.Get("call_id").Str() })
	if i < 0 {
		return
	}
	call := reply.Calls[i]
	call.Hosted, call.Result = true, &transcript.Result{CallID: call.ID, Tool: call.Tool, Content: transcript.Content(output.Get("output"))}
	reply.Calls, reply.Hosted = slices.Delete(reply.Calls, i, i+1), append(reply.Hosted, call)
}
