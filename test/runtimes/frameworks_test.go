//go:build linux

package runtimes

import (
	"fmt"
	"slices"

	"github.com/turnguard/turnguard/internal/fake"
)

// framework is a library for building agents, in an app of ours that leaves its settings at their defaults.
type framework struct {
	name, preset string
	// app is a file in testdata, and environment the Python packages that it needs.
	app, environment string
	// wires are the ways in which it is connected. All cases are played on the first, and the plain ones on all.
	wires []wire
	// shapes are those that the app has beyond plain.
	shapes []shape
	// stepLimit is its default limit on model calls in a run, if a test can reach that.
	stepLimit int
	// showsAll is set if its result is the text of all of a run's replies, and not of the last.
	showsAll bool
	// rewrites is set if a conversation's next request does not extend the last.
	rewrites bool
	// anonymous names an API on which its requests do not show it, so that a policy has to name the preset.
	anonymous string
	// asksTwice is set if it shows the model the app's form only in a further request, once the work is done.
	asksTwice bool
	// thinks has the model sign its replies with reasoning, which must come back.
	thinks bool

	// call, answer and delegate are how a model does those things, where that is not by use, say and ask_worker.
	call     func(tool string, pairs ...any) step
	answer   func(text any) step
	delegate func(task string) step
}

// wire is the API that an app uses, and whether it streams.
type wire struct {
	API    string `json:"api"`
	Stream bool   `json:"stream"`
}

func (w wire) String() string {
	if w.Stream {
		return w.API + "-stream"
	}
	return w.API
}

// shape is how an app arranges its agents.
type shape string

const (
	plain      shape = "plain"
	structured shape = "structured"
	subagent   shape = "subagent"
	// pipeline has a second agent go on from the first one's answer.
	pipeline shape = "pipeline"
	// trimmed drops earlier runs, or their calls.
	trimmed shape = "trimmed"
)

var usual = []shape{structured, subagent, pipeline, trimmed}

func (f *framework) has(s shape) bool { return s == plain || slices.Contains(f.shapes, s) }

var frameworks = []*framework{
	{
		name: "crewai", preset: "crewai", app: "crewai_app.py", environment: "crewai",
		wires: []wire{{"chat", false}}, shapes: usual, stepLimit: 25, rewrites: true,
		asksTwice: true,
		delegate: func(task string) step {
			return use("delegate_work_to_coworker", "task", task, "context", "", "coworker", "worker")
		},
	},
	{
		name: "adk", preset: "adk", app: "adk_app.py", environment: "frameworks",
		wires: []wire{{"gemini", false}}, shapes: usual,
		delegate: func(task string) step { return use("ask_worker", "request", task) },
	},
	{
		name: "pydantic-ai", preset: "pydantic-ai", app: "pydantic_ai_app.py", environment: "frameworks",
		shapes: usual,
		wires:  []wire{{"responses", false}, {"messages", false}}, stepLimit: 50,
	},
	{
		name: "openai-agents", preset: "openai-agents", app: "openai_agents_app.py", environment: "frameworks",
		shapes: usual,
		wires:  []wire{{"responses", false}, {"responses", true}}, stepLimit: 10,
		delegate: func(task string) step { return use("ask_worker", "input", task) },
	},
	{
		name: "langgraph", preset: "default", app: "langgraph_app.py", environment: "frameworks",
		wires: []wire{{"chat", false}, {"chat", true}}, shapes: usual,
	},
	{
		name: "smolagents", preset: "smolagents", app: "smolagents_app.py", environment: "frameworks",
		shapes: []shape{subagent, pipeline, trimmed},
		wires:  []wire{{"chat", false}}, stepLimit: 20, rewrites: true,
		answer: func(text any) step { return use("final_answer", "answer", text) },
	},
	{
		name: "smolagents-code", preset: "smolagents", app: "smolagents_app.py", environment: "frameworks",
		shapes: usual,
		wires:  []wire{{"code", false}}, stepLimit: 20, rewrites: true,
		call: func(tool string, pairs ...any) step {
			return codeBlock("print(%s(%s=%s))", tool, pairs[0], encode(pairs[1]))
		},
		answer: func(text any) step { return codeBlock("final_answer(answer=%s)", encode(text)) },
	},
	{
		name: "crewai-react", preset: "crewai", app: "crewai_app.py", environment: "crewai",
		wires: []wire{{"react", false}}, rewrites: true, call: action, answer: thenAnswer("Final Answer"),
	},
	{
		name: "llamaindex-react", preset: "default", app: "llamaindex_app.py", environment: "frameworks",
		shapes: usual, asksTwice: true,
		wires: []wire{{"react", true}, {"react", false}}, rewrites: true, call: action, answer: thenAnswer("Answer"),
	},
	{
		name: "llamaindex-code", preset: "default", app: "llamaindex_app.py", environment: "frameworks",
		wires: []wire{{"code", true}}, rewrites: true,
		call: func(tool string, pairs ...any) step {
			return say(fmt.Sprintf("<execute>\nprint(%s(%s=%s))\n</execute>", tool, pairs[0], encode(pairs[1])))
		},
	},
	{
		name: "mastra", preset: "mastra", app: "mastra_app.ts",
		shapes: usual,
		wires:  []wire{{"responses", false}, {"chat", true}}, stepLimit: 5, showsAll: true, anonymous: "chat",
		delegate: func(task string) step {
			return use("agent-worker", "prompt", task, "threadId", nil, "resourceId", nil, "instructions", nil,
				"maxSteps", nil, "suspendedToolCallId", nil, "suspendedToolRunId", nil, "resumeData", nil)
		},
	},
	{
		name: "vercel", preset: "vercel-agent", app: "vercel_app.ts", stepLimit: 20, thinks: true,
		shapes: usual,
		wires: []wire{
			{"responses", false}, {"responses", true}, {"chat", false}, {"chat", true},
			{"messages", false}, {"messages", true},
		},
	},
}

// codeBlock is a reply of Python, which smolagents runs.
func codeBlock(format string, args ...any) step {
	return say("Thought: This is the next step.\n<code>\n" + fmt.Sprintf(format, args...) + "\n</code>")
}

// action is a call in ReAct, and thenAnswer an answer.
func action(tool string, pairs ...any) step {
	return say("Thought: This is the next step.\nAction: " + tool + "\nAction Input: " + encode(object(pairs...)))
}

func thenAnswer(label string) func(any) step {
	return func(text any) step { return say(fmt.Sprintf("Thought: That is all.\n%s: %s", label, text)) }
}

// outputTools are those through which frameworks take a structured answer.
var outputTools = []string{"final_result", "Report", "set_model_response", "json"}

// report is the structured answer, in the form that the request asks for.
func report(text string) step {
	return func(r *fake.Request) fake.Reply {
		if i := slices.IndexFunc(outputTools, r.Offers); i >= 0 {
			return use(outputTools[i], "answer", text)(r)
		}
		return fake.Say(encode(object("answer", text)))
	}
}
