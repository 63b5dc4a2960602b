package tools

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/rawjson"
)

func TestAResultAsJSON(t *testing.T) {
	const made = `{"exit_code":0,"files_out":["it's.pdf"]}`
	for result, want := range map[string]string{
		made: made,
		`{'exit_code': 0, 'files_out': ["it's.pdf"]}`:                                      made,
		`{'exit_code': 0, 'files_out': (PosixPath('it\'s.pdf'),)}`:                         made,
		`Result(exit_code=0, files_out=["it's.pdf"])`:                                      made,
		`exit_code=0 files_out=["it's.pdf"]`:                                               made,
		`{"result": ` + rawjson.Quote(`{'exit_code': 0, 'files_out': ["it's.pdf"]}`) + `}`: made,
		`[{"type":"text","text":` + rawjson.Quote(made) + `}]`:                             made,
		`meta=None content=[TextContent(type='text', text='{"a": 1}')] isError=False`:      `{"a":1}`,
		`{'stdout': 'a\nb\xe9', 'exit_code': 0, 'files': []}`:                              `{"stdout":"a\nbé","exit_code":0,"files":[]}`,
		`[{1: None, 'on': datetime.date(2024, 1, 2), 'is': <State.OK: 'ok'>, 'x': nan}]`:   `[{"1":null,"on":"datetime.date(2024, 1, 2)","is":"ok","x":null}]`,
	} {
		assert.JSONEq(t, want, actionsOf("make", "{}", result)[0].JSON(), result)
	}
	for _, text := range []string{"Saved.", "errors=2 total=9", "[main 1a2b3c4] Fix", "{'cut': 'sho", "KeyError('a')",
		"a='b' and more", "{'a': 1} and more", "[1 2]", strings.Repeat("[", 1<<16)} {
		assert.Empty(t, actionsOf("make", "{}", text)[0].JSON(), text)
	}
}

func TestOutcomesInListsAndReprs(t *testing.T) {
	const commands = `{"commands":["make test"]}`
	for _, c := range []struct {
		tool, arguments, result string
		want                    Outcome
	}{
		{"run_commands", commands, `[{"result":"1 failed, 4 passed","error":"code 2","success":false}]`, Failed},
		{"run_commands", commands, `[{"result":"ok","success":true},{"result":"","success":false}]`, Failed},
		{"run_commands", commands, `[{"result":"5 passed","success":true}]`, Confirmed},
		{"send", "{}", `[{'error': 'no such user'}]`, Failed},
		{"send", "{}", `{'id': 7, 'to': ['a'], 'success': False}`, Failed},
		{"send", "{}", `{'id': 7, 'error': None}`, Confirmed},
		{"send", "{}", `Receipt(status=<Status.FAILED: 'failed'>)`, Failed},
		{"list_builds", "{}", `[{"name":"nightly","success":false}]`, Confirmed},
		{"python", "{}", "Mean Absolute Error: 23.1", Confirmed},
		{"bash", "./check", "Failed: 0\nPassed: 9", Confirmed},
		{"send", "{}", "Error: 503", Failed},
	} {
		assert.Equal(t, c.want, actionsOf(c.tool, c.arguments, c.result)[0].Outcome(), c.result)
	}
	assert.Equal(t, "5 passed", actionsOf("run_commands", commands, `[{"result":"5 passed","success":true}]`)[0].Output())
}

func TestOnlyAnEndingProvesACrash(t *testing.T) {
	const traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\napp.Broken: no\n"
	for result, want := range map[string]bool{
		"step 1\n" + traceback: true,
		"Exit code: 2":         true,
		traceback + "retrying\nstep 2\nstep 3\nstep 4\nsaved": false,
		"3 rows are invalid": false,
	} {
		assert.Equal(t, want, actionsOf("python", "{}", result)[0].Crashed(), result)
	}
}

func TestEdits(t *testing.T) {
	keys := EditKeys{Path: []string{"path"}, Content: []string{"content", "new"}, Replaced: []string{"old"}}
	for call, want := range map[[2]string][]Edit{
		{"write", `{"path":"a","content":"x"}`}:                  {{Path: "a", Added: "x\n", Whole: true}},
		{"edit", `{"path":"a","edits":[{"old":"x","new":"y"}]}`}: {{Path: "a", Added: "y\n", Removed: "x\n"}},
		{"editor", `{"command":"view","path":"a"}`}:              nil,
		{"patch", "--- a/a\n+++ b/a\n-x\n+y\n"}:                  {{Path: "a", Added: "y\n", Removed: "x\n"}},
		{"bash", "cat > a <<E\nx\nE\nls 2>/dev/null | tee -a b"}: {{Path: "a", Added: "x\n"}, {Path: "b"}},
	} {
		assert.Equal(t, want, actionsOf(call[0], call[1], "")[0].Edits(keys), call)
	}
}

func FuzzFromPython(f *testing.F) {
	f.Add(`{'a': [1, (2.5e-3, None)], 'b': X(c=b'\x00', d=<E.F: 1>)}`)
	f.Add(`a='b' c={1, 2}`)
	f.Fuzz(func(t *testing.T, text string) {
		if converted := fromPython(text); converted != "" {
			assert.True(t, rawjson.Lenient(converted).Exists(), converted)
		}
	})
}
